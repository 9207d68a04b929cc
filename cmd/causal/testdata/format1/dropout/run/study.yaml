version: 1
data: "../data.csv"
missing: adjust
design: experiment
treatment: diet
treated: "1"
control: "0"
outcome: [weight_change]
covariates: [bmi, age]
estimand: ate
estimators: [aiptw, difference]
level: 0.95
learners: {outcome: linear, censoring: linear}
crossfit: {folds: 5, repeats: 1, seed: 1}
propensity: {clip: 0.01, clip_sides: needed, normalize: false, variance_floor: false}
placebo: {permutations: 1}
