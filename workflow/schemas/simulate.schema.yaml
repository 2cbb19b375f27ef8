$schema: https://json-schema.org/draft/2020-12/schema
description: A design and a true model, from which the data are drawn with the study's seed.
type: object
additionalProperties: false
required: [formula, fixed]
properties:
  groups:
    type: object
    default: {}
    additionalProperties: {type: integer, minimum: 1}
    description: >-
      Nested groups from the outermost to the subject, each with its number within the one before, as in
      {school: 20, pupil: 15}.
  crossed:
    type: object
    default: {}
    additionalProperties: {type: integer, minimum: 2}
    description: Groups such as items, with their numbers. Every subject meets every one.
  waves:
    type: object
    default: {}
    maxProperties: 1
    additionalProperties: {type: [array, number], items: {type: number}, minItems: 2, uniqueItems: true}
    description: "The time column and its values, as in {week: [0, 4, 8]}."
  rows:
    type: integer
    minimum: 1
    default: 1
    description: The rows for each subject at each wave or, with no groups, in all.
  dropout:
    type: number
    minimum: 0
    exclusiveMaximum: 1
    default: 0
    description: The chance of leaving for good before each wave after the first.
  predictors:
    type: object
    default: {}
    description: Further columns, in order. Each has one of sd, uniform, levels, values and expression.
    additionalProperties:
      type: object
      additionalProperties: false
      properties:
        per:
          $ref: types.schema.yaml#/$defs/text
          description: The group, or the time column, for each of whose values one is drawn; or "row".
        mean: {type: number, description: "The mean of a normal predictor. By default, 0."}
        sd: {type: number, exclusiveMinimum: 0, description: The standard deviation of a normal predictor.}
        uniform:
          type: array
          items: {type: number}
          minItems: 2
          maxItems: 2
          description: The ends of the range of a uniform predictor.
        levels:
          $ref: types.schema.yaml#/$defs/labels
          minItems: 2
          description: Labels to allot at random, the reference first.
        values:
          type: [array, number]
          items: {type: number}
          minItems: 1
          description: Numbers to allot at random.
        shares:
          type: array
          items: {type: number, exclusiveMinimum: 0}
          description: The relative frequency of each of the levels or values. By default, they are equal.
        expression:
          $ref: types.schema.yaml#/$defs/text
          description: A calculation on earlier columns, such as "age + week / 52".
  formula:
    type: string
    description: The true model in lme4's notation, such as "y ~ arm * week + (week | id)".
  family:
    type: string
    x-choices: family
    description: The outcome's distribution. By default binomial for cbind(), and otherwise gaussian.
  link:
    $ref: model.schema.yaml#/$defs/link
  fixed: &fixed
    type: object
    additionalProperties: {type: number}
    description: The true value of every fixed effect, by its term, on the scale of the link.
  random: &random
    type: object
    default: {}
    description: The true spread of each grouping's random effects. A lone number is its `sd`.
    additionalProperties:
      type: [object, number]
      x-shorthand: sd
      additionalProperties: false
      required: [sd]
      properties:
        sd:
          type: [array, object, number]
          items: {type: number, minimum: 0}
          additionalProperties: {type: number, minimum: 0}
          description: The standard deviations, by term or in the formula's order.
        correlation:
          type: [array, number]
          items: {type: number, minimum: -1, maximum: 1}
          default: []
          description: The correlations of terms 1 and 2, 1 and 3, 2 and 3, 1 and 4 and so on. By default, 0.
  sigma:
    type: [array, number]
    items: {type: number, exclusiveMinimum: 0}
    default: []
    description: >-
      A Gaussian outcome's residual standard deviation. Give one for each wave with unstructured residuals,
      or else for each value of `variance_by`, if they differ.
  size:
    type: number
    exclusiveMinimum: 0
    description: The negative binomial's k, with which its variance is mean + mean^2 / k.
  dispersion:
    description: >-
      The gamma's shape, or the precision of the beta or beta-binomial; or a true model for the logarithm of any
      family's dispersion.
    <<: &part
      type: [number, object]
      exclusiveMinimum: 0
      additionalProperties: false
      required: [formula, fixed]
      properties:
        formula: {type: string, description: 'Its own formula, such as "~ arm + (1 | id)".'}
        fixed: *fixed
        random: *random
  zero_inflation:
    description: The probability of an extra zero, or a true model for its log-odds.
    exclusiveMaximum: 1
    <<: *part
  hurdle:
    description: The probability of a zero, or a true model for its log-odds.
    exclusiveMaximum: 1
    <<: *part
  thresholds:
    type: [array, number]
    items: {type: number}
    default: []
    description: Those of an ordinal outcome, rising. Its categories are numbered from 1.
  censored:
    $ref: model.schema.yaml#/$defs/censored
  trials:
    $ref: types.schema.yaml#/$defs/text
    description: For cbind(successes, failures), their sum, as a number or a column.
  residuals:
    type: string
    enum: [ar1, car1, compound, toeplitz, unstructured]
    description: How a subject's residuals are correlated. It needs `correlation`.
  correlation:
    type: [array, number]
    items: {type: number, exclusiveMinimum: -1, exclusiveMaximum: 1}
    default: []
    description: >-
      The residuals' correlation one wave apart (ar1), one unit of time apart (car1), or of any two rows
      (compound); at each lag (toeplitz); or of waves 1 and 2, 1 and 3, 2 and 3 and so on (unstructured).
  time:
    $ref: types.schema.yaml#/$defs/text
    description: A predictor that holds the actual times, for car1. By default, the waves.
  variance_by:
    $ref: types.schema.yaml#/$defs/text
    description: A column with a residual standard deviation for each of its values.
  sigma_ratios:
    type: [array, number]
    items: {type: number, exclusiveMinimum: 0}
    default: []
    description: With both unstructured residuals and `variance_by`, what multiplies `sigma` at each of its values.
