$schema: https://json-schema.org/draft/2020-12/schema
description: Further tests and intervals.
type: object
additionalProperties: false
default: {}
properties:
  robust:
    type: boolean
    default: false
    description: Whether to add cluster-robust standard errors (CR2), which do not rely on the model's variances.
  profile:
    type: boolean
    default: false
    description: >-
      Whether to find profile-likelihood intervals for every model, however long that takes. Models for which
      they are quick always have them.
  bootstrap:
    type: object
    additionalProperties: false
    description: A parametric bootstrap. `{}` asks for the primary model's intervals.
    properties:
      replicates:
        type: integer
        minimum: 40
        maximum: 100000
        default: 1000
        description: How many outcomes to draw and refit.
      models:
        type: [array, string]
        items: {$ref: "types.schema.yaml#/$defs/name"}
        uniqueItems: true
        description: The models to give intervals for. By default, the primary one.
      tests:
        type: array
        default: []
        uniqueItems: true
        items:
          type: array
          items: {$ref: "types.schema.yaml#/$defs/name"}
        description: Pairs of nested models to test, the smaller first, as in `[[A, B], [C, D]]`.
      jobs:
        type: integer
        minimum: 1
        maximum: 1000
        default: 2
        description: How many jobs share the replicates. It does not change the results.
