$schema: https://json-schema.org/draft/2020-12/schema
description: >-
  What each column means. With `focal` or `time`, or with `visit` in a study that has no models of its own, it
  generates models A to G.
type: object
additionalProperties: false
default: {}
properties:
  outcome:
    $ref: types.schema.yaml#/$defs/text
    description: The column to be explained.
  subject: {$ref: "model.schema.yaml#/$defs/subject", default: []}
  time: {$ref: "model.schema.yaml#/$defs/time"}
  visit: {$ref: "model.schema.yaml#/$defs/visit"}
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
    enum: [linear, quadratic, categorical, spline, piecewise]
    description: >-
      The shape of the average trajectory; by default linear, or categorical in a stepped wedge. A spline is natural
      and cubic, and piecewise joins straight lines.
  knots:
    type: array
    items: {type: number}
    uniqueItems: true
    maxItems: 20
    default: []
    description: >-
      The times at which a spline or piecewise trajectory bends, in the data's own units. By default, the tertiles of
      time for a spline, and its median for piecewise.
  event:
    $ref: types.schema.yaml#/$defs/text
    description: The column with the time of each subject's own event, which is empty for a subject who had none.
  event_as:
    type: string
    enum: [jump, slope, both]
    description: What changes in the trajectory at the `event`; by default both.
  moderators:
    $ref: types.schema.yaml#/$defs/columns
    default: []
    description: The predictors on which the focal predictors' effects may depend.
  split:
    type: boolean
    default: true
    description: Whether a predictor that changes over time enters as a part for each level at which it varies.
  cohort:
    type: boolean
    description: >-
      Whether the ladder adjusts for each subject's time of entry. By default it does where subjects enter at
      times that differ widely.
  margin:
    type: number
    description: >-
      The margin for non-inferiority of the first focal predictor's comparisons: the difference, with its sign,
      that must be ruled out. Where the finding is a ratio, it is a ratio.
  randomised:
    type: boolean
    default: false
    description: Whether the first focal predictor was allotted at random, so that the report speaks of a trial.
  trials:
    $ref: types.schema.yaml#/$defs/text
    description: The column with the number of trials, of which the outcome counts the successes.
  offset:
    $ref: types.schema.yaml#/$defs/text
    description: A term whose coefficient is fixed at 1, such as "log(weeks)" for a count's exposure.
  family: {$ref: "model.schema.yaml#/$defs/family"}
  link: {$ref: "model.schema.yaml#/$defs/link"}
  zero_inflation: {$ref: "model.schema.yaml#/$defs/zero_inflation"}
  hurdle: {$ref: "model.schema.yaml#/$defs/hurdle"}
  dispersion: {$ref: "model.schema.yaml#/$defs/dispersion"}
  censored: {$ref: "model.schema.yaml#/$defs/censored"}
  quadrature_points: {$ref: "model.schema.yaml#/$defs/quadrature_points"}
  residuals: {$ref: "model.schema.yaml#/$defs/residuals"}
  variance_by: {$ref: "model.schema.yaml#/$defs/variance_by"}
