data: data.csv
design: interrupted
time: day
start: 0
outcome: orders
covariates: [market]
