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
