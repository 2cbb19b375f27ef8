# Which schools add most, given their pupils' earlier scores? Junior School Project (Mortimore et al., 1988).
name: value_added
title: School value added in the Junior School Project
data:
  path: ../data/jsp_scores.csv
  labels:
    score_5_z: final score
    score_3_z: earlier score
    raven_z: Raven score
    social: social class
design: {clusters: [school, social], crossed: true} # these are not people, so the report may name them
models:
  m1: score_5_z ~ 0 + gender + score_3_z + raven_z + (1 | school)
  m2: score_5_z ~ 0 + gender + score_3_z + raven_z + (1 + score_3_z | school) + (1 + raven_z | social)
primary: m2
bayes: {}
priors:
  fixed: normal(0, 2)
  sd: exponential(1)
  correlation: lkj(1)
  sigma: half_cauchy(0.8)
hypotheses:
  - school[6] > school[29]
  - gendergirl > genderboy
