$schema: https://json-schema.org/draft/2020-12/schema
description: >-
  Your own models, by name. Each is a formula, or a mapping with a formula and settings of its own. A model has
  the design's subject, time and visit by default. A model of the design's outcome also has its family, with the
  keys that go with that.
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
    family: {$ref: "model.schema.yaml#/$defs/family"}
    link: {$ref: "model.schema.yaml#/$defs/link"}
    zero_inflation: {$ref: "model.schema.yaml#/$defs/zero_inflation"}
    hurdle: {$ref: "model.schema.yaml#/$defs/hurdle"}
    dispersion: {$ref: "model.schema.yaml#/$defs/dispersion"}
    censored: {$ref: "model.schema.yaml#/$defs/censored"}
    quadrature_points: {$ref: "model.schema.yaml#/$defs/quadrature_points"}
    residuals: {$ref: "model.schema.yaml#/$defs/residuals"}
    variance_by: {$ref: "model.schema.yaml#/$defs/variance_by"}
    subject: {$ref: "model.schema.yaml#/$defs/subject"}
    time: {$ref: "model.schema.yaml#/$defs/time"}
    visit: {$ref: "model.schema.yaml#/$defs/visit"}
    priors: {$ref: priors.schema.yaml}
