# Language scores of pupils in 216 Dutch primary schools (Brandsma and Knuver, 1989). A fifth of the rows lack
# something, and 31 schools lack their index, so complete rows alone would lose whole schools.
name: imputation
title: Language scores, with the gaps imputed
data:
  path: ../data/brandsma.csv
  labels:
    lpo: language score
    iqv: verbal IQ
    ses: socio-economic status
    ssi: school's socio-economic index
    lpr: earlier language score
    sch: school
design:
  outcome: lpo
  clusters: [sch]
  focal: [iqv, ses]
  controls: [ssi]
  ladder: false
models:
  additive:
    formula: lpo ~ iqv + ses + ssi + (iqv | sch)
  moderated:
    formula: lpo ~ iqv * ses + ssi + (iqv | sch)
primary: moderated
impute: {auxiliary: [lpr]} # it says much about a missing score, but is no part of the question
report: {subjects: pupils}
