version: 1
title: "The effect at the cutoff, score = 70"
data: "../data.csv"
missing: refuse
design: discontinuity
outcome: [earnings]
covariates: [age]
running: score
cutoff: "70"
treated_side: above
degree: 1
kernel: triangular
estimand: cutoff
estimators: [robust, conventional]
level: 0.95
crossfit: {folds: 1, repeats: 1, seed: 1}
placebo: {permutations: 0}
