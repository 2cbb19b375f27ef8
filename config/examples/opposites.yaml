# Singer and Willett, Applied Longitudinal Data Analysis (2003), chapter 7: 35 people name opposites in four
# weekly sessions. One model of the means is given six structures of the residuals.
# The data are fetched from a copy that is kept under CC0.
name: opposites
title: Opposites naming
data:
  path: opposites_pp.csv # used in place of the url if you put the file beside this one
  url: https://raw.githubusercontent.com/ASKurz/Applied-Longitudinal-Data-Analysis-with-brms-and-the-tidyverse/97b7cca2d7ab6a76ec15cc22d11fc1e72d0b5343/data/opposites_pp.csv
  sha256: dd3cb667eca2ac678d7f77d84f6c6955afd27cec63719384c3615592bcf4b505
  labels:
    opp: opposites named
    time: week
    ccog: cognitive skill
design:
  outcome: opp
  subject: id
  time: time
  focal: [ccog] # centred
  ladder: false
models:
  unstructured: {formula: opp ~ time * ccog, residuals: unstructured}
  compound: {formula: opp ~ time * ccog, residuals: compound}
  compound_by_wave: {formula: opp ~ time * ccog, residuals: compound, variance_by: time}
  ar1: {formula: opp ~ time * ccog, residuals: ar1}
  ar1_by_wave: {formula: opp ~ time * ccog, residuals: ar1, variance_by: time}
  toeplitz: {formula: opp ~ time * ccog, residuals: toeplitz}
primary: toeplitz
