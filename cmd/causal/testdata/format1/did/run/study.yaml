version: 1
title: "Does online booking bring clinics more visits?"
data: "../data.csv"
missing: refuse
design: did
outcome: [visits]
covariates: [doctors, catchment, urban]
time: year
unit: clinic
first_treated: adopted
controls: never
estimand: att
estimators: [aiptw, difference]
level: 0.95
learners: {outcome: linear, treatment: linear, instrument: linear, mediator: linear}
crossfit: {folds: 5, repeats: 1, seed: 1}
propensity: {clip: 0.01, normalize: false, variance_floor: false}
placebo: {permutations: 1}
