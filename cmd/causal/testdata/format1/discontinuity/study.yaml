data: data.csv
design: discontinuity
running: score
cutoff: 70
outcome: earnings
covariates: [age]
