# Price and others (2016): salamanders counted four times at each of 23 streams, some of them below coal mines.
name: salamanders
title: Salamanders in mined streams
data:
  path: ../data/Salamanders.csv
  labels: {count: salamanders, spp: species, mined: mining}
design:
  outcome: count
  clusters: [site]
  focal: [mined]
  controls: [spp]
  ladder: false
models:
  zero_inflated: # a mined stream may hold none of a species at all
    formula: count ~ spp + mined + (1 | site)
    family: negative_binomial
    zero_inflation: ~ mined
  hurdle: # whether any are seen, and then how many
    formula: count ~ spp + mined + (1 | site)
    family: negative_binomial
    hurdle: ~ mined + (1 | site)
  negative_binomial:
    formula: count ~ spp + mined + (1 | site)
    family: negative_binomial
