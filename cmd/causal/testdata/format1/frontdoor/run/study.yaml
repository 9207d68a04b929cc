version: 1
title: "Does the advert raise spending?"
data: "../data.csv"
missing: refuse
design: frontdoor
treatment: advert
treated: "1"
control: "0"
outcome: [spending]
covariates: [member]
graph: "dag {\n  intent [latent]\n  advert <- intent -> spending\n  advert -> visited -> spending\n  member -> {advert visited spending}\n}\n"
mediator: visited
estimand: ate
estimators: [aiptw, outcome]
level: 0.95
learners: {outcome: linear, treatment: linear, instrument: linear, mediator: linear}
crossfit: {folds: 5, repeats: 1, seed: 1}
propensity: {clip: 0.01, normalize: false, variance_floor: false}
placebo: {permutations: 1}
