$schema: https://json-schema.org/draft/2020-12/schema
description: Estimated marginal means, simple slopes and their comparisons, each under a name of your choice.
type: object
default: {}
maxProperties: 50
propertyNames: {$ref: "types.schema.yaml#/$defs/name"}
additionalProperties:
  type: object
  additionalProperties: false
  properties:
    model:
      $ref: types.schema.yaml#/$defs/name
      description: The model to ask. By default, the primary one.
    compare:
      $ref: types.schema.yaml#/$defs/text
      description: The column whose values are compared, each later one minus an earlier one.
    by:
      $ref: types.schema.yaml#/$defs/columns
      description: Columns with a separate answer at each level or, for a number with many values, each quartile.
    at:
      type: object
      additionalProperties: {$ref: "types.schema.yaml#/$defs/labels", minItems: 1}
      description: "The values at which to answer, by column, such as {month: [6, 12]}."
    change_from:
      type: object
      additionalProperties: {$ref: "types.schema.yaml#/$defs/text"}
      description: "A column and its starting value, such as {month: 0}. Adds changes, and differences in change."
    slope:
      $ref: types.schema.yaml#/$defs/text
      description: A column of numbers. Gives the slope along it in place of each mean.
    pairs:
      type: string
      enum: [all, reference, consecutive]
      description: >-
        Whether each value is compared with every other, with the first, or with the one before it. By default
        all, or reference with Dunnett's adjustment.
    adjust:
      type: string
      enum: [tukey, dunnett, holm, bonferroni, sidak, fdr, none]
      description: How tests and intervals allow for several comparisons. By default tukey where it applies, and else holm.
    adjust_over:
      type: string
      enum: [each, all]
      default: each
      description: Whether the comparisons at each value of `by` and `at` are adjusted apart, or all together.
    weights:
      type: string
      enum: [equal, proportional]
      default: equal
      description: How the levels of the other categorical predictors count in the average over them.
    margin:
      type: number
      description: >-
        The margin for non-inferiority: the difference, with its sign, that must be ruled out. Where the
        comparison is a ratio, it is a ratio.
