# Primary biliary cirrhosis (Murtaugh et al., 1994): does albumin fall fastest where bilirubin rises fastest?
name: parallel
title: Bilirubin and albumin in primary biliary cirrhosis
data:
  path: ../data/pbcseq.csv
  labels: {bili: bilirubin}
variables:
  log_bili: {expression: log(bili), label: log bilirubin}
design:
  outcome: log_bili
  subject: id
  time: year
parallel: [log_bili, albumin]
report: {subjects: patients}
