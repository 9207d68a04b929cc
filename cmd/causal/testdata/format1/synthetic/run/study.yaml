version: 1
data: "../data.csv"
missing: refuse
design: synthetic
treatment: campaign
treated: "1"
control: "0"
outcome: [sales]
covariates: []
time: week
unit: region
estimand: att
estimators: [sdid]
level: 0.95
crossfit: {folds: 1, repeats: 1, seed: 1}
placebo: {permutations: 0}
