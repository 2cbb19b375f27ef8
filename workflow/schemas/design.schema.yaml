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
  repeats:
    type: boolean
    default: false
    description: Whether a subject may have several rows at one time, as with several trials in a session.
  ladder:
    type: boolean
    default: true
    description: Whether to generate models A to G.
  context:
    $ref: types.schema.yaml#/$defs/columns
    default: []
    description: Predictors that describe clusters, in a design without time. Models F and G add them.
  time_as:
    type: string
    enum: [linear, quadratic, categorical]
    default: linear
    description: The shape of the average trajectory. Random slopes stay linear.
  split:
    type: boolean
    default: true
    description: Whether a focal predictor that changes over time enters as a within and a between part.
  family:
    type: string
    enum: [gaussian, binomial, poisson, negative_binomial]
    description: The outcome's distribution. By default binomial if it has two values or `trials`, else gaussian.
  trials:
    $ref: types.schema.yaml#/$defs/text
    description: The column with the number of trials, of which the outcome counts the successes.
  offset:
    $ref: types.schema.yaml#/$defs/text
    description: A term whose coefficient is fixed at 1, such as "log(weeks)" for a count's exposure.
  quadrature_points:
    type: integer
    minimum: 1
    maximum: 100
    description: >-
      Points for each random effect, with 1 for Laplace's approximation. By default an outcome with two values
      gets quadrature if every rung allows it.
  residuals:
    type: string
    enum: [ar1, car1, compound, toeplitz, unstructured]
    description: How each subject's residuals are correlated, in every rung. By default they are independent.
  variance_by:
    $ref: types.schema.yaml#/$defs/text
    description: A column, such as the wave or the arm, with a residual variance for each of its values.
  visit:
    $ref: types.schema.yaml#/$defs/text
    description: The column that names each row's planned visit, where the times are irregular.
