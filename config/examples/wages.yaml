# Singer and Willett, Applied Longitudinal Data Analysis (2003), chapter 6: 888 men who left high school, some of
# whom later earned its equivalent, the GED. The data are fetched from a copy that is kept under CC0.
name: wages
title: Wages before and after a diploma
data:
  path: wages_pp.csv # used in place of the url if you put the file beside this one
  url: https://raw.githubusercontent.com/ASKurz/Applied-Longitudinal-Data-Analysis-with-brms-and-the-tidyverse/97b7cca2d7ab6a76ec15cc22d11fc1e72d0b5343/data/wages_pp.csv
  sha256: fd98aabed00b83752d9902c610d2bafd4cdd982e9868dffd582c7a6db116b473
  labels:
    lnw: log hourly wage
    exper: years of work
    hgc: highest grade completed
    uerate: local unemployment
variables:
  diploma: {expression: "min(ifelse(ged == 1, exper - postexp, NA))", within: id, label: the diploma}
design:
  outcome: lnw
  subject: id
  time: exper
  time_origin: 0
  event: diploma # wages may jump there, and take a new slope
  controls: [hgc, black, uerate]
method: ml
report: {subjects: men}
