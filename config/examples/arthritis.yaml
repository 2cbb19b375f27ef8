# Lipsitz, Kim and Zhao (1994): 302 patients with rheumatoid arthritis rate their condition from 1 (very poor)
# to 5 (very good) after one, three and five months on a drug or a placebo.
name: arthritis
title: Self-rated arthritis
data:
  path: ../data/arthritis.csv
  labels: {y: self-rating, time: month, baseline: rating before treatment}
variables:
  treatment: {recode: trt, to: {1: placebo, 2: drug}}
design:
  outcome: y
  family: ordinal # five values would otherwise be taken for a measurement
  subject: id
  time: time
  focal: [treatment]
  controls: [baseline]
  randomised: true
means:
  # Month 1 is already on treatment, so the question is the difference at the end, and not that in change.
  at_the_end: {compare: treatment, at: {time: 5}}
report: {subjects: patients}
