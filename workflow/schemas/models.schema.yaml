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
    priors: {$ref: priors.schema.yaml}
