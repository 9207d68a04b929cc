# Fifteen fits of 20 trees, and the default estimators. Give the data with --data.
treatment: a
outcome: y
covariates: ["x*"]
learners: {kind: boost, rounds: 20, leaves: 31, rate: 0.3, bins: 255, min_leaf: 20, early_stop: false}
placebo: false
sensitivity: false
