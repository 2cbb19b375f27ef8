# Singer and Willett, Applied Longitudinal Data Analysis (2003), chapter 2: 16 adolescents at ages 11 to 15.
# The file has one row a person. It is fetched from a copy that is kept under CC0.
name: tolerance
title: Adolescents' tolerance of deviant behaviour
data:
  path: tolerance1.csv # used in place of the url if you put the file beside this one
  url: https://raw.githubusercontent.com/ASKurz/Applied-Longitudinal-Data-Analysis-with-brms-and-the-tidyverse/97b7cca2d7ab6a76ec15cc22d11fc1e72d0b5343/data/tolerance1.csv
  sha256: a66b9fff45ceb69d72ce469e50dacfc78e11d6cfbbea3a301a5d9cc8f72e4ac5
  wide: {stubs: [tol], time: age} # tol11 to tol15 become five rows
  labels:
    tol: tolerance
design:
  outcome: tol
  subject: id
  time: age
  focal: [exposure] # to deviant behaviour among friends, at age 11
  controls: [male]
report: {subjects: adolescents}
