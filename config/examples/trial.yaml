# Beat the Blues (Proudfoot et al., 2003): computerised therapy for depression against treatment as usual,
# analysed as a mixed model for repeated measures (MMRM).
name: trial
title: Beat the Blues
data:
  path: ../data/BtheB.csv # one row a patient
  wide:
    time: month
    columns:
      bdi: {bdi.2m: 2, bdi.3m: 3, bdi.5m: 5, bdi.8m: 8}
  categorical: {treatment: [TAU, BtheB]} # the reference first
  labels:
    bdi: depression score
    bdi.pre: score before treatment
design:
  outcome: bdi # the Beck Depression Inventory
  subject: id
  time: month
  focal: [treatment]
  controls: [bdi.pre]
  randomised: true
  ladder: false
models:
  unstructured:
    formula: bdi ~ bdi.pre * factor(month) + treatment * factor(month)
    residuals: unstructured
  ar1:
    formula: bdi ~ bdi.pre * factor(month) + treatment * factor(month)
    residuals: ar1
means:
  arms_at_each_visit: {compare: treatment, by: month}
  arms_under_ar1: {model: ar1, compare: treatment, by: month}
report: {subjects: patients}
