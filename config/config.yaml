# The default study: English scores over three school years in the Junior School Project.
# README.md in this folder describes every key.
name: jsp
title: English attainment in the Junior School Project
data:
  path: data/jsp.csv
  labels: {english: English score, raven: Raven score}
variables:
  english_z: {normalise: english, within: year, label: English z-score} # the test differs from year to year
  raven_z: {normalise: raven, label: Raven z-score}
design:
  outcome: english_z
  subject: id
  time: year
  clusters: [school]
  focal: [gender]
  controls: [raven_z]
method: ml
bayes: {models: [B, D]} # `bayes: {}` samples every model, and `bayes: false` none
hypotheses:
  - gendergirl > 0
report: {subjects: pupils}
