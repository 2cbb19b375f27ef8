$schema: https://json-schema.org/draft/2020-12/schema
description: What the report shows beside the analyses.
type: object
additionalProperties: false
default: {}
properties:
  links:
    type: object
    default: {}
    additionalProperties: {$ref: "types.schema.yaml#/$defs/columns"}
    description: >-
      The causal links that the study assumes, for a diagram: each cause with what it affects, as in
      `{coa: [peer, alcuse], peer: alcuse}`. They change no estimate.
  unmeasured:
    $ref: types.schema.yaml#/$defs/columns
    default: []
    description: The names in `links` that are not columns.
  uncertainty:
    type: string
    enum: [intervals, errors]
    default: intervals
    description: Whether the table of models gives each estimate its confidence interval or its standard error.
  subjects:
    $ref: types.schema.yaml#/$defs/text
    description: What the report calls the subjects, in the plural, such as children.
