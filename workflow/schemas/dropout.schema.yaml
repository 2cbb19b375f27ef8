$schema: https://json-schema.org/draft/2020-12/schema
description: >-
  A trial's comparison under assumptions about those who left. The first focal predictor is the arm, and its
  first level the reference.
type: object
additionalProperties: false
properties:
  assume:
    type: [array, string]
    items: {type: string, enum: [mar, jump_to_reference, copy_reference, copy_increments]}
    minItems: 1
    uniqueItems: true
    default: [mar, jump_to_reference, copy_reference, copy_increments]
    description: What is assumed of the outcomes after leaving. Each assumption has its own answer.
  delta:
    type: [array, number]
    items: {type: number}
    maxItems: 50
    uniqueItems: true
    default: []
    description: Amounts to add to the other arms' outcomes after leaving, under mar.
  by:
    $ref: types.schema.yaml#/$defs/text
    description: A column with each subject's own assumption.
  since:
    $ref: types.schema.yaml#/$defs/text
    description: A column with the visit from which a subject's assumption holds.
