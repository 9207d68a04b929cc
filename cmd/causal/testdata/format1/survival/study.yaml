data: data.csv
treatment: call
outcome: {name: cancelling, time: days, event: cancelled}
horizon: 365
grid: [120, 240]
covariates: [logins, seats]
learners: linear
