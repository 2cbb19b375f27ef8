# Primary biliary cirrhosis (Murtaugh et al., 1994): albumin before and after the second year, and whether
# what the treatment does to it depends on age.
name: moderators
title: Albumin, treatment and age in primary biliary cirrhosis
data:
  path: ../data/pbcseq.csv
  labels:
    trt: treatment
design:
  outcome: albumin
  subject: id
  time: year
  time_as: piecewise
  knots: [2]
  focal: [trt]
  moderators: [age]
report: {subjects: patients}
