version: 1
data: "../data.csv.gz"
missing: refuse
design: adjustment
treatment: a
treated: "1"
control: "0"
outcome: ["y"]
covariates: [x]
estimand: ate
estimators: [aiptw, outcome, iptw, hajek, difference]
level: 0.95
learners: {outcome: linear, treatment: linear, instrument: linear, mediator: linear}
crossfit: {folds: 2, repeats: 1, seed: 1, train_rows: "2000"}
propensity: {clip: 0.01, clip_sides: needed, normalize: false, variance_floor: false}
placebo: false
sensitivity: false
