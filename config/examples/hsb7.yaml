# High School and Beyond, 1982: the seven schools in which every pupil is on the academic track.
name: hsb7
title: Mathematics in seven academic-track schools
data:
  path: ../data/MathAchieve.csv
  join: [{path: ../data/MathAchSchool.csv, by: School}]
  keep: "PRACAD == 1"
  labels:
    MathAch: mathematics score
    SES: socio-economic status
    MEANSES: the school's mean status
    School: school
    Minority: minority
design:
  outcome: MathAch
  clusters: [School]
  focal: [SES]
  controls: [Minority]
  context: [MEANSES]
primary: C # seven schools are too few to estimate how the slope varies
