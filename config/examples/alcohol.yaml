# Singer and Willett, Applied Longitudinal Data Analysis (2003), chapter 4: 82 adolescents at ages 14 to 16.
# The data are fetched from a copy that is kept under CC0.
name: alcohol
title: Adolescent alcohol use
data:
  path: alcohol1_pp.csv # used in place of the url if you put the file beside this one
  url: https://raw.githubusercontent.com/ASKurz/Applied-Longitudinal-Data-Analysis-with-brms-and-the-tidyverse/97b7cca2d7ab6a76ec15cc22d11fc1e72d0b5343/data/alcohol1_pp.csv
  sha256: 2fac0f92e08d2ac32592ad93d5c0c247688e7e4eb1475454599daf5cf41071a9
  labels:
    alcuse: alcohol use
    coa: parental alcoholism
    peer: friends' alcohol use
design:
  outcome: alcuse
  subject: id
  time: age
  time_origin: 14
  focal: [coa] # whether a parent is alcoholic
  controls: [peer]
method: ml
report: {subjects: adolescents}
