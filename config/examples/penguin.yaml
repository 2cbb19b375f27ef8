# Stress and self-control at five sites of the Human Penguin Project. The data are fetched from a copy kept under GPL-3.
name: penguin
title: Stress and self-control at five sites
data:
  path: Data_Sum_HPP_Multi_Site_Share.csv # used in place of the url if you put the file beside this one
  url: https://raw.githubusercontent.com/hcp4715/PyBayesian/c0583c5af9d09752bd006b43e194191e43f67ab3/Archive/2023/data/Data_Sum_HPP_Multi_Site_Share.csv
  sha256: 5929ec6a2019254e28ba2e706e33ab7565da6a25202f50a1a983d427539b1b5c
  keep: Site %in% c("Southampton", "Portugal", "Kassel", "Tsinghua", "UCSB")
  labels:
    scontrol: self-control
    Site: site
design: {clusters: [Site]} # sites are not people, so the report may name them
models:
  pooled: scontrol ~ stress
  intercepts: scontrol ~ stress + (1 | Site)
  slopes: scontrol ~ stress + (stress | Site)
primary: intercepts
bayes: {}
priors:
  Intercept: normal(40, 20)
  stress: normal(0, 5)
  sd: exponential(1)
  sigma: exponential(1)
hypotheses:
  - stress < 0
