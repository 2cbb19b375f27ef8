$schema: https://json-schema.org/draft/2020-12/schema
description: Multiple imputation of the gaps in predictors. `{}` asks for it with the defaults.
type: object
additionalProperties: false
properties:
  datasets:
    type: integer
    minimum: 2
    maximum: 1000
    description: How many completed data sets to draw. By default, as many as the Monte Carlo error needs.
  auxiliary:
    $ref: types.schema.yaml#/$defs/columns
    default: []
    description: Columns outside the model that say something of the missing values.
  column:
    $ref: types.schema.yaml#/$defs/text
    description: For imputations made elsewhere, the column that numbers them, such as .imp.
