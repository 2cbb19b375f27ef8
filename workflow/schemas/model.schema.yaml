# The keys of a ModelSpec, which stand in `design` for models A to G and in each of the study's own models.
# Where a key has x-choices, the loader takes its values from the registry of families.
$schema: https://json-schema.org/draft/2020-12/schema
$defs:
  family:
    type: string
    x-choices: family
    description: The outcome's distribution. By default it is chosen from the outcome's values.
  link:
    type: string
    x-choices: link
    description: The link of a family that has several, such as probit or cloglog in place of logit.
  zero_inflation:
    type: string
    description: A formula for the log-odds of an extra zero, such as "~ 1" or "~ mined + (1 | site)".
  hurdle:
    type: string
    description: A formula for the log-odds of a zero, where the family then describes only the other values.
  dispersion:
    type: string
    description: A formula for the log of sigma, or of the family's dispersion, such as "~ day + (1 | id)".
  censored:
    type: object
    additionalProperties: false
    minProperties: 1
    description: "A floor, a ceiling or a limit of detection, such as {below: 0}."
    properties:
      below:
        type: [number, string]
        description: A number or a column. A value at or below it is known only to be so.
      above:
        type: [number, string]
        description: A number or a column. A value at or above it is known only to be so.
  quadrature_points:
    type: integer
    minimum: 1
    maximum: 100
    description: >-
      Points for each random effect, with 1 for Laplace's approximation. By default points are added until the
      estimates settle.
  residuals:
    type: string
    enum: [ar1, car1, compound, toeplitz, unstructured]
    description: How each subject's residuals are correlated. By default they are independent.
  variance_by:
    $ref: types.schema.yaml#/$defs/text
    description: A column, such as the wave or the arm, with a residual variance for each of its values.
  subject:
    $ref: types.schema.yaml#/$defs/columns
    description: The column that says who was measured, or several when numbering restarts in each cluster.
  time:
    $ref: types.schema.yaml#/$defs/text
    description: The column of numbers that says when each measurement was made.
  visit:
    $ref: types.schema.yaml#/$defs/text
    description: >-
      The column that names each row's planned visit, where the times are irregular or there are none. Without
      `time`, the ladder takes the visits as labels.
