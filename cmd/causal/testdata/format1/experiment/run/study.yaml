version: 1
title: "Which checkout page earns the most?"
data: "../data.csv"
missing: refuse
design: experiment
treatment: page
control: current
outcome: [spend, {name: spend_per_visit, numerator: spend, denominator: visits}]
covariates: [spend_before, visits_before, device]
id: customer
allocation: {current: 0.5, express: 0.25, guided: 0.25}
estimand: ate
estimators: [aiptw, difference]
level: 0.95
learners: {outcome: linear}
crossfit: {folds: 5, repeats: 1, seed: 1}
propensity: {clip: 0, normalize: false, variance_floor: false}
placebo: {permutations: 1}
