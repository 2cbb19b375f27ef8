# Where a key lists several types, the loader converts a lone value to the first: a label stays the text
# that was typed, one value becomes a list of one, and a mapping gets the value under its x-shorthand key.
# x-form completes the sentence "it must be ..." when a pattern does not match.
$schema: https://json-schema.org/draft/2020-12/schema
$defs:
  text:
    type: [string, number, boolean]
    minLength: 1
  name:
    type: [string, number]
    pattern: "^[A-Za-z0-9_-]{1,80}$(?!\\n)"
    x-form: up to 80 letters, digits, _ and -, since it becomes the name of a folder
  path:
    type: [string, number]
    pattern: '^(?!~[^/])(?!.*[^/]{256})[^\x00-\x1f]+$'
    x-form: a path, such as data/visits.csv or ~/visits.csv
  columns:
    type: [array, string]
    items: {$ref: "types.schema.yaml#/$defs/text"}
    uniqueItems: true
  labels:
    type: [array, string, number]
    items: {type: [string, number, boolean]}
    uniqueItems: true
  method:
    type: string
    enum: [ml, reml]
