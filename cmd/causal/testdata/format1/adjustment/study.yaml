data: data.csv
title: Does the training course raise earnings?
treatment: trained
outcome: earnings
covariates: [age, schooling, region, married, earnings_before, months_jobless]
id: person
by: [region]
placebo: {outcomes: [earnings_long_before]}
sensitivity:
  groups:
    age: [age]
    schooling: [schooling]
    region: [region]
    earlier earnings: [earnings_before]
    time out of work: [months_jobless]
learners: linear
