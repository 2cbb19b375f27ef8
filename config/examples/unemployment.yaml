# Singer and Willett, Applied Longitudinal Data Analysis (2003), chapter 5: 254 people interviewed up to three
# times after losing a job. The data are fetched from a copy that is kept under CC0.
name: unemployment
title: Depression after job loss
data:
  path: unemployment_pp.csv # used in place of the url if you put the file beside this one
  url: https://raw.githubusercontent.com/ASKurz/Applied-Longitudinal-Data-Analysis-with-brms-and-the-tidyverse/97b7cca2d7ab6a76ec15cc22d11fc1e72d0b5343/data/unemployment_pp.csv
  sha256: 02b262365c9cb8d0dc1be0d419e4ab4f3211733710f3698a97b0af61e8e8468b
  labels:
    cesd: depression score
    unemp: unemployment
design:
  outcome: cesd # the CES-D
  subject: id
  time: months
  time_origin: 0 # the day the job was lost
  focal: [unemp] # whether still out of work, which changes over time and so is split
models:
  # Rung C without its random slope of unemp_within, which three interviews cannot support.
  split: cesd ~ unemp_within + unemp_between + months + (months | id)
  car1: {formula: "cesd ~ months + unemp + (1 | id)", residuals: car1}
primary: split
method: ml
