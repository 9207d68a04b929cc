version: 1
data: "../data.csv"
missing: refuse
design: experiment
treatment: page
control: current
outcome: [spend, visits]
covariates: []
goals: [spend]
guardrails: {visits: "20%"}
sequential: 600
estimand: ate
estimators: [difference]
level: 0.95
learners: {outcome: auto}
crossfit: {folds: 10, repeats: 1, seed: 1}
propensity: {clip: 0, normalize: true, variance_floor: true}
placebo: {permutations: 1}
