data: data.csv.gz
treatment: a
outcome: y
covariates: [x]
crossfit: {folds: 2, train_rows: 2000}
placebo: false
sensitivity: false
learners: linear
