$schema: https://json-schema.org/draft/2020-12/schema
description: Derived columns, by name and in order. Each is made in exactly one way.
type: object
default: {}
additionalProperties:
  type: [object, string]
  x-shorthand: expression
  additionalProperties: false
  properties:
    normalise:
      $ref: types.schema.yaml#/$defs/text
      description: The column to turn into normal scores, by ordered quantiles.
    centre:
      $ref: types.schema.yaml#/$defs/text
      description: The column to subtract its mean from.
    mean:
      $ref: types.schema.yaml#/$defs/text
      description: The column whose mean to take.
    standardise:
      $ref: types.schema.yaml#/$defs/text
      description: The column to centre and divide by its standard deviation.
    lag:
      $ref: types.schema.yaml#/$defs/text
      description: The column whose value at the subject's previous visit to take. It is missing across a gap.
    baseline:
      $ref: types.schema.yaml#/$defs/text
      description: The column whose value at the subject's first visit to take.
    recode:
      $ref: types.schema.yaml#/$defs/text
      description: The column whose values `to` gives other labels or numbers.
    elapsed:
      $ref: types.schema.yaml#/$defs/text
      description: The column of dates to turn into the time since the earliest.
    expression:
      $ref: types.schema.yaml#/$defs/text
      description: An expression in R's notation, such as "log(wage)".
    scale:
      $ref: types.schema.yaml#/$defs/columns
      description: The items whose mean is a scale score. Its reliability is reported.
    within:
      $ref: types.schema.yaml#/$defs/columns
      default: []
      description: The columns whose groups are each worked on by themselves. For `lag`, `baseline` and `elapsed`, by default the subject.
    to:
      type: object
      additionalProperties: {type: [string, number, boolean, "null"]}
      description: For `recode`, what each value becomes. `NA` makes it missing, and a value that is not named stays.
    unit:
      type: string
      enum: [seconds, minutes, hours, days, weeks, months, years]
      description: For `elapsed`, the unit of time. By default, days.
    format:
      $ref: types.schema.yaml#/$defs/text
      description: For `elapsed`, the form of the dates, such as "%d/%m/%Y". By default, the only one that fits.
    reverse:
      $ref: types.schema.yaml#/$defs/columns
      description: For `scale`, those of its items that are worded the other way round.
    range:
      type: array
      items: {type: number}
      minItems: 2
      maxItems: 2
      description: For `scale`, the lowest and highest answer. `reverse` needs it, and an answer outside it is an error.
    least:
      type: integer
      minimum: 1
      description: For `scale`, the fewest items that a row must have for a score. By default, all.
    total:
      type: boolean
      description: For `scale`, whether to give the sum, prorated for unanswered items, in place of the mean.
    label:
      $ref: types.schema.yaml#/$defs/text
      description: What the report and its tables call it. By default, its source's label and how it was made, or its name.
