$schema: https://json-schema.org/draft/2020-12/schema
title: A mixladder study
type: object
additionalProperties: false
required: [data]
properties:
  name:
    $ref: types.schema.yaml#/$defs/name
    description: The study's name. By default, the name of the study file without its ending.
  title:
    $ref: types.schema.yaml#/$defs/text
    description: The report's heading. By default, the name.
  output:
    $ref: types.schema.yaml#/$defs/path
    description: The folder for the results, relative to the working directory. By default, results/<name>.
  data: {$ref: data.schema.yaml}
  variables: {$ref: variables.schema.yaml}
  design: {$ref: design.schema.yaml}
  models: {$ref: models.schema.yaml}
  primary:
    $ref: types.schema.yaml#/$defs/name
    description: >-
      The model behind the headline. By default D in a design with time, the last rung in one without,
      and otherwise the first of your own models.
  method:
    $ref: types.schema.yaml#/$defs/method
    description: >-
      How estimates are made. By default reml, but ml where the family has no other or the outcome's own lag is a
      predictor. Models are always compared by their ML fits.
  degrees_of_freedom:
    type: string
    enum: [satterthwaite, kenward_roger]
    default: satterthwaite
    description: The method behind the t and F tests of Gaussian models. Kenward and Roger's needs REML.
  level:
    type: number
    minimum: 0.5
    exclusiveMaximum: 1
    default: 0.95
    description: The confidence level of every interval.
  inference: {$ref: inference.schema.yaml}
  means: {$ref: means.schema.yaml}
  bayes: {$ref: bayes.schema.yaml}
  priors: {$ref: priors.schema.yaml}
  hypotheses: {$ref: hypotheses.schema.yaml}
  impute: {$ref: impute.schema.yaml}
  dropout: {$ref: dropout.schema.yaml}
  classes: {$ref: classes.schema.yaml}
  parallel:
    type: [array, string]
    items: {$ref: "types.schema.yaml#/$defs/text"}
    uniqueItems: true
    minItems: 2
    maxItems: 6
    description: Two to six outcomes whose growth is modelled together.
  power: {$ref: power.schema.yaml}
  report: {$ref: report.schema.yaml}
  outcomes:
    type: [array, object, string]
    items: {$ref: "types.schema.yaml#/$defs/text"}
    uniqueItems: true
    maxItems: 200
    maxProperties: 200
    additionalProperties: {type: [object, "null"]}
    description: >-
      Outcomes to run the same design over, after design.outcome if there is one: a list of columns, or a
      mapping from each column to the keys of the study that differ for it. Each is analysed in
      outcomes/<name>/, and the study's own report is an overview with p-values adjusted across them.
  sensitivity:
    type: object
    maxProperties: 50
    propertyNames: {$ref: "types.schema.yaml#/$defs/name"}
    additionalProperties: {type: object}
    description: >-
      Variations of the study by name, each with the keys that it changes. Each is analysed in
      sensitivity/<name>/, and one figure in the study's report shows the focal estimates across them.
  seed:
    type: integer
    minimum: 0
    maximum: 4294967295
    default: 1
    description: The seed behind every random choice.
