# High School and Beyond, 1982: 7,185 pupils in 160 schools.
name: hsb
title: Mathematics and socio-economic status in 160 schools
data:
  path: ../data/MathAchieve.csv
  join: [{path: ../data/MathAchSchool.csv, by: School}]
  categorical: {Sector: [Catholic, Public]}
  labels:
    MathAch: mathematics score
    SES: socio-economic status
    MEANSES: the school's mean status
    School: school
    Sector: sector
variables:
  cses: {centre: SES, within: School}
design:
  outcome: MathAch
  clusters: [School]
  focal: [SES]
  context: [MEANSES, Sector]
models:
  # Raudenbush and Bryk's (2002) model, with each pupil's SES counted from the school's mean.
  cross_level: MathAch ~ MEANSES * cses + Sector * cses + (cses | School)
primary: cross_level # rung G, in which SES is not centred, is singular
