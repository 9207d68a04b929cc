version: 1
data: "../data.csv"
missing: refuse
design: mediation
treatment: coached
treated: "1"
control: "0"
outcome: [sales]
covariates: [tenure]
mediator: calls
estimand: nie
estimators: [aiptw, outcome]
level: 0.95
learners: {outcome: linear, treatment: linear, instrument: linear, mediator: linear}
crossfit: {folds: 5, repeats: 1, seed: 1}
propensity: {clip: 0.01, clip_sides: needed, normalize: false, variance_floor: false}
placebo: {permutations: 1}
