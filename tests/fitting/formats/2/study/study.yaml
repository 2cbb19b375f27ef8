data: {path: sleepstudy.csv, missing: [-99]}
variables:
  ranked: {normalise: Reaction}
  centred: {centre: Days}
  scaled: {standardise: Days}
  doubled: {expression: "2 * scaled"}
  usual: {mean: Reaction, within: Subject}
  previous: {lag: Days}
design: {outcome: Reaction, subject: Subject, time: Days, time_origin: 2, ladder: false}
models:
  derived: Reaction ~ doubled + (doubled | Subject)
  normal: ranked ~ centred + (1 | Subject)
  spread:
    formula: Reaction ~ Days + (Days | Subject)
    dispersion: ~ scaled + (1 | Subject)
    quadrature_points: 1
