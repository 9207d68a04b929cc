version: 1
title: "Does tutoring raise exam scores?"
data: "../data.csv"
missing: refuse
design: iv
treatment: tutored
treated: "1"
control: "0"
outcome: [score]
covariates: [score_before, distance, school]
id: pupil
instrument: [invited]
estimand: late
estimators: [late, "2sls"]
level: 0.95
learners: {outcome: linear, treatment: linear, instrument: linear, mediator: linear}
crossfit: {folds: 5, repeats: 1, seed: 1}
propensity: {clip: 0.01, normalize: false, variance_floor: false}
placebo: {permutations: 1}
