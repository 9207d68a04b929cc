data: data.csv
title: Which checkout page earns the most?
design: experiment
treatment: page
control: current
allocation: {current: 0.5, express: 0.25, guided: 0.25}
outcome:
  - spend
  - {name: spend_per_visit, numerator: spend, denominator: visits}
covariates: [spend_before, visits_before, device]
id: customer
learners: linear
