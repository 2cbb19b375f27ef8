$schema: https://json-schema.org/draft/2020-12/schema
description: >-
  Priors for `bayes`, such as `fixed: normal(0, 2)`. A key is a class (fixed, sd, correlation, sigma,
  overdispersion, threshold, zero or dispersion), a fixed effect's term, `sd(group)`, `sd(term | group)` or `cor(group)`. A model's own prior replaces
  the study's for the same key. The rest are weakly informative and scaled to the data.
type: object
maxProperties: 1000
additionalProperties:
  type: string
