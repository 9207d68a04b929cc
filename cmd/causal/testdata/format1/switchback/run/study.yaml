version: 1
data: "../data.csv"
missing: refuse
design: experiment
treatment: pricing
treated: surge
control: current
outcome: [wait]
covariates: []
cluster: window
switchback: {period: window, unit: city, time: minute, washout: "10"}
estimand: ate
estimators: [difference]
level: 0.95
learners: {outcome: auto}
crossfit: {folds: 5, repeats: 1, seed: 1}
propensity: {clip: 0, normalize: true, variance_floor: true}
placebo: {permutations: 1}
