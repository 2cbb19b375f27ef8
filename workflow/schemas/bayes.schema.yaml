$schema: https://json-schema.org/draft/2020-12/schema
description: >-
  Bayesian fits of the same models. `bayes: {}` samples every model; without the key, or with `bayes: false`,
  nothing is sampled.
type: [object, boolean]
x-shorthand: enabled
additionalProperties: false
properties:
  enabled:
    type: boolean
    default: true
    description: Whether to sample. False keeps the settings, `priors` and `hypotheses` for later.
  models:
    type: [array, string]
    items: {$ref: "types.schema.yaml#/$defs/name"}
    minItems: 1
    uniqueItems: true
    description: The models to sample. By default, all of them.
  chains:
    type: integer
    minimum: 1
    maximum: 32
    default: 4
    description: The number of chains.
  draws:
    type: integer
    minimum: 50
    maximum: 20000
    default: 1000
    description: The draws that each chain keeps.
  tune:
    type: integer
    minimum: 50
    maximum: 20000
    default: 300
    description: The draws that each chain spends on tuning first.
  target_accept:
    type: number
    minimum: 0.5
    exclusiveMaximum: 1
    default: 0.85
    description: The acceptance rate that the step size is tuned to. A run that fails tries 0.95 and 0.99.
  refits:
    type: integer
    minimum: 0
    maximum: 1000
    default: 10
    description: The most exact refits of one model, for rows and subjects whose Pareto k is above 0.7.
  folds:
    type: integer
    minimum: 2
    maximum: 50
    description: Also cross-validate by subject in this many folds, each a job. By default there are none.
