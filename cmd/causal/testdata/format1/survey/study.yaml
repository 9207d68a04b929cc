data: data.csv
treatment: smoker
outcome: pressure
covariates: [age]
strata: stratum
cluster: psu
weights: weight
learners: linear
