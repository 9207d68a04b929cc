data: data.csv
design: mediation
treatment: coached
mediator: calls
outcome: sales
covariates: [tenure]
learners: linear
