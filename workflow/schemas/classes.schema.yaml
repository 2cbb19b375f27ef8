$schema: https://json-schema.org/draft/2020-12/schema
description: Latent classes of trajectory. `{}` asks for them with the defaults.
type: object
additionalProperties: false
properties:
  up_to:
    type: integer
    minimum: 2
    maximum: 8
    default: 4
    description: The most classes to fit. Every smaller number is fitted too.
  model:
    $ref: types.schema.yaml#/$defs/name
    description: The model whose fixed effects differ by class. By default B or, without a ladder, the primary model.
  variances:
    type: string
    enum: [shared, separate]
    default: shared
    description: Whether the classes share the covariance of the random effects. They always share the residual variance.
  predictors:
    $ref: types.schema.yaml#/$defs/columns
    description: >-
      Columns that describe subjects and may predict their class. By default, the focal predictors and controls
      that do so and are not in the model.
  starts:
    type: integer
    minimum: 1
    maximum: 1000
    default: 30
    description: The starting points tried for each number of classes.
  replicates:
    type: integer
    minimum: 0
    maximum: 9999
    default: 99
    description: The most data sets simulated for each bootstrap test. 0 leaves the tests out.
