$schema: https://json-schema.org/draft/2020-12/schema
description: What each column means. With `focal` or `time`, it generates models A to G.
type: object
additionalProperties: false
default: {}
properties:
  outcome:
    $ref: types.schema.yaml#/$defs/text
    description: The column to be explained.
  subject:
    $ref: types.schema.yaml#/$defs/columns
    default: []
    description: The column that says who was measured, or several when numbering restarts in each cluster.
  time:
    $ref: types.schema.yaml#/$defs/text
    description: The column of numbers that says when each measurement was made.
  time_origin:
    type: number
    description: The time that the intercept describes. By default, the smallest in the sample.
  focal:
    $ref: types.schema.yaml#/$defs/columns
    default: []
    description: The predictors that the study is about.
  controls:
    $ref: types.schema.yaml#/$defs/columns
    default: []
    description: The predictors to adjust for.
  clusters:
    $ref: types.schema.yaml#/$defs/columns
    default: []
    description: Groupings above the subject. `school/class` means classes numbered within each school.
  crossed:
    type: boolean
    default: false
    description: Whether groupings that are not nested in one another are meant to be crossed.
  ladder:
    type: boolean
    default: true
    description: Whether to generate models A to G.
