# High School and Beyond, 1982: the seven schools in which every pupil is on the academic track.
name: hsb7
title: Mathematics in seven academic-track schools
data:
  path: ../data/MathAchieve.csv
  join: [{path: ../data/MathAchSchool.csv, by: School}]
  keep: "PRACAD == 1"
design:
  outcome: MathAch
  clusters: [School]
  focal: [SES] # the pupil's socio-economic status
  controls: [Minority]
  context: [MEANSES] # the school's mean of it
primary: C # seven schools are too few to estimate how the slope varies
