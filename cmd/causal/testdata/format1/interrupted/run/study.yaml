version: 1
data: "../data.csv"
missing: refuse
design: interrupted
outcome: [orders]
covariates: [market]
time: day
start: "0"
seasons: [7]
trend: linear
estimand: att
estimators: [forecast]
level: 0.95
crossfit: {folds: 1, repeats: 1, seed: 1}
placebo: {permutations: 0}
