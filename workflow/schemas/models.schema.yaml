$schema: https://json-schema.org/draft/2020-12/schema
description: Your own models, by name. Each is a formula, or a mapping with a formula and settings of its own.
type: object
default: {}
maxProperties: 200
propertyNames: {$ref: "types.schema.yaml#/$defs/name"}
additionalProperties:
  type: [object, string]
  x-shorthand: formula
  additionalProperties: false
  required: [formula]
  properties:
    formula:
      type: string
      description: The model in lme4's notation, such as "y ~ x + (1 | id)".
    method:
      $ref: types.schema.yaml#/$defs/method
      description: How this model's estimates are made. By default, the study's `method`.
    keep:
      $ref: types.schema.yaml#/$defs/text
      description: A condition that narrows the sample for this model alone.
    family:
      $ref: design.schema.yaml#/properties/family
      description: The outcome's distribution. For a model of the design's outcome, by default the design's.
    quadrature_points:
      $ref: design.schema.yaml#/properties/quadrature_points
      description: Points for each random effect, with 1 for Laplace's approximation. It follows `family`'s default.
    residuals:
      $ref: design.schema.yaml#/properties/residuals
      description: How each subject's residuals are correlated. By default they are independent.
    variance_by:
      $ref: types.schema.yaml#/$defs/text
      description: A column with a residual variance for each of its values.
    subject:
      $ref: types.schema.yaml#/$defs/columns
      description: Whose residuals are correlated. By default, the design's subject.
    time:
      $ref: types.schema.yaml#/$defs/text
      description: The column that orders each subject's rows. By default, the design's time.
    visit:
      $ref: types.schema.yaml#/$defs/text
      description: The column that names each row's planned visit. By default, the design's.
    priors: {$ref: priors.schema.yaml}
