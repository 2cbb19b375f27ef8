$schema: https://json-schema.org/draft/2020-12/schema
description: Power and parameter recovery, by simulating and refitting the study at several sizes.
type: object
additionalProperties: false
required: [sizes]
properties:
  sizes:
    type: [array, integer]
    items: {type: integer, minimum: 2, maximum: 5000000}
    minItems: 1
    maxItems: 50
    uniqueItems: true
    description: The sample sizes to try, such as [50, 100, 200].
  of:
    $ref: types.schema.yaml#/$defs/text
    description: The grouping that `sizes` counts, or "rows". By default, the outermost grouping.
  model:
    $ref: types.schema.yaml#/$defs/name
    description: >-
      The fitted model whose estimates are taken for the truth. By default, the truth is data.simulate if the
      study has that, and otherwise the primary model.
  fixed:
    type: object
    default: {}
    additionalProperties: {type: number}
    description: True values, by term, that replace those of some fixed effects.
  formula:
    type: string
    description: The model to fit to each replicate, if it is not the true one.
  terms:
    $ref: types.schema.yaml#/$defs/columns
    default: []
    description: The fixed effects whose power the report shows. By default, all but the intercept.
  replicates:
    type: integer
    minimum: 10
    maximum: 100000
    default: 1000
    description: The number of simulated studies at each size.
  alpha:
    type: number
    exclusiveMinimum: 0
    exclusiveMaximum: 1
    default: 0.05
    description: The level of the two-sided tests.
  target:
    type: number
    exclusiveMinimum: 0
    exclusiveMaximum: 1
    default: 0.8
    description: The power that the study should have.
  jobs:
    type: integer
    minimum: 1
    maximum: 1000
    description: >-
      How many jobs share the replicates, which changes no result. By default one for each 1,000 fits, and
      from 2 to 64.
