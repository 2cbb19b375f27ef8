$schema: https://json-schema.org/draft/2020-12/schema
description: Where the data are, and how to read them.
type: object
additionalProperties: false
properties:
  path:
    $ref: types.schema.yaml#/$defs/path
    description: The data file, relative to the study file.
  url:
    type: string
    pattern: "^https?://"
    x-form: an address that starts with https:// or http://
    description: Where to fetch the data from when there is no file at `path`. It needs `sha256`.
  sha256:
    type: string
    pattern: "^[0-9a-fA-F]{64}$"
    x-form: 64 hexadecimal digits
    description: The SHA-256 that the data file must have, whether it is local or fetched.
  simulate: {$ref: simulate.schema.yaml}
  missing:
    type: [array, object, string, number]
    items: {type: [string, number, boolean]}
    additionalProperties: {$ref: "types.schema.yaml#/$defs/labels"}
    description: Codes that mean "not observed", as one list for every column or as a list for each column.
  categorical:
    type: [array, object, string]
    items: {$ref: "types.schema.yaml#/$defs/text"}
    additionalProperties: {$ref: "types.schema.yaml#/$defs/labels"}
    default: []
    description: Columns to treat as labels, or a mapping from each to its levels with the reference first.
  keep:
    $ref: types.schema.yaml#/$defs/text
    description: A condition that the rows to be analysed meet, such as "age < 18".
  join:
    type: [array, object]
    default: []
    description: Further files whose columns are added to the matching rows.
    items:
      type: object
      additionalProperties: false
      required: [path, by]
      properties:
        path:
          $ref: types.schema.yaml#/$defs/path
          description: The file to join, relative to the study file.
        by:
          $ref: types.schema.yaml#/$defs/columns
          minItems: 1
          description: The columns, in both files, that must match. They identify one row of the joined file.
