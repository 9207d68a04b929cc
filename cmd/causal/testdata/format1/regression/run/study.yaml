version: 1
data: "../data.csv"
missing: refuse
design: adjustment
treatment: discount
outcome: [units]
covariates: [rainfall]
cluster: shop
fixed_effects: [shop, week]
second_cluster: week
estimand: slope
estimators: [regression]
level: 0.95
crossfit: {folds: 1, repeats: 1, seed: 1}
propensity: {clip: 0.05, clip_sides: needed, normalize: true, variance_floor: true}
placebo: {permutations: 1}
