# Thall and Vail (1990): seizures of 59 patients in four fortnights on progabide or a placebo.
name: epilepsy
title: Epileptic seizures
data:
  path: ../data/epil.csv
design:
  outcome: y # seizures in the fortnight
  family: poisson
  quadrature_points: 1 # Laplace's approximation, as lme4 and glmmTMB use; leave it out for the exact integral
  subject: subject
  time: period
  focal: [trt]
  controls: [lbase, lage] # centred logarithms of the count before the trial and of age
  randomised: true
models:
  poisson: y ~ lbase * trt + lage + period + (1 | subject)
  poisson_slope: y ~ lbase * trt + lage + period + (period | subject)
  negative_binomial:
    formula: y ~ lbase * trt + lage + period + (1 | subject)
    family: negative_binomial
    quadrature_points: 1
primary: negative_binomial # the counts vary more than a Poisson model allows
