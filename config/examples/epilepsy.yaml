# Thall and Vail (1990): seizures of 59 patients in four fortnights on progabide or a placebo.
name: epilepsy
title: Epileptic seizures
data:
  path: ../data/epil.csv
  labels:
    y: seizures
    trt: treatment
    period: fortnight
    lbase: log baseline count
    lage: log age
design:
  outcome: y
  family: poisson
  quadrature_points: 1 # Laplace's approximation, as lme4 and glmmTMB use; leave it out for the exact integral
  subject: subject
  time: period
  focal: [trt]
  controls: [lbase, lage] # both centred
  randomised: true
models:
  poisson: y ~ lbase * trt + lage + period + (1 | subject)
  poisson_slope: y ~ lbase * trt + lage + period + (period | subject)
  negative_binomial:
    formula: y ~ lbase * trt + lage + period + (1 | subject)
    family: negative_binomial
    quadrature_points: 1
primary: negative_binomial # the counts vary more than a Poisson model allows
report: {subjects: patients}
