# Beat the Blues (Proudfoot et al., 2003), which lost half of its patients: what if those who left were different?
name: dropout
title: Beat the Blues, and those who left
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
  outcome: bdi
  subject: id
  time: month
  focal: [treatment]
  controls: [bdi.pre]
  randomised: true
  ladder: false
models:
  mmrm:
    formula: bdi ~ bdi.pre * factor(month) + treatment * factor(month)
    residuals: unstructured
dropout:
  delta: [3] # points added to the scores of those who left the therapy
report: {subjects: patients}
