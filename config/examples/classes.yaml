# Primary biliary cirrhosis (Murtaugh et al., 1994): does bilirubin follow one course, or several?
name: classes
title: Courses of bilirubin in primary biliary cirrhosis
data:
  path: ../data/pbcseq.csv
  labels: {age: age at entry, bili: bilirubin}
variables:
  log_bili: {expression: log(bili), label: log bilirubin}
design:
  outcome: log_bili
  subject: id
  time: year
  controls: [age, sex] # these also predict the class
classes: {up_to: 4}
report: {subjects: patients}
