$schema: https://json-schema.org/draft/2020-12/schema
description: >-
  Comparisons whose posterior probability is wanted from each sampled model, such as "coa > 0" or
  "school[6] > school[29]".
type: [array, string]
maxItems: 200
uniqueItems: true
items:
  type: string
  maxLength: 1000
