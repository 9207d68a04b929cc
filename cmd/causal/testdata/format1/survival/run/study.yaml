version: 1
data: "../data.csv"
missing: refuse
design: adjustment
treatment: call
treated: "1"
control: "0"
outcome: [{name: cancelling, time: days, event: cancelled}]
covariates: [logins, seats]
horizon: 365
grid: [120, 240]
estimand: risk_difference
estimators: [aiptw, outcome, hajek, difference]
level: 0.95
learners: {outcome: linear, treatment: linear, instrument: linear, mediator: linear, censoring: linear}
crossfit: {folds: 5, repeats: 1, seed: 1}
propensity: {clip: 0.01, clip_sides: needed, normalize: false, variance_floor: false}
placebo: {permutations: 1}
