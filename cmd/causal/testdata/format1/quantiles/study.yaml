data: data.csv
treatment: tutored
outcome: score
covariates: [score_before]
estimand: quantile
quantiles: [0.25, 0.5]
learners: linear
