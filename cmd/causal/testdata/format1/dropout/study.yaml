data: data.csv
design: experiment
treatment: diet
outcome: weight_change
covariates: [bmi, age]
missing: adjust
learners: linear
