# How many subjects does a trial need to detect faster improvement in the treated arm?
name: power
title: Planning a trial with five visits
data:
  simulate:
    groups: {id: 200}
    waves: {month: [0, 1, 2, 3, 4]}
    predictors:
      arm: {levels: [control, treated], per: id}
    dropout: 0.05 # before each visit after the first
    formula: &model score ~ arm * month + (month | id)
    fixed: {(Intercept): 50, armtreated: 0, month: 1, "armtreated:month": 0.8}
    random:
      id: {sd: {(Intercept): 6, month: 1.5}, correlation: -0.2}
    sigma: 4
design: {outcome: score, subject: id, time: month, focal: [arm], ladder: false}
models:
  growth: *model # one simulated trial, analysed as the real one will be
power:
  sizes: [100, 150, 200, 300]
  terms: ["armtreated:month"]
  replicates: 1000
