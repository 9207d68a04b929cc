version: 1
data: "../data.csv"
missing: adjust
design: longitudinal
treatment: dosed
treated: "1"
control: "0"
outcome: [recovery]
covariates: [severity]
time: visit
unit: patient
regimes: {always: "1", when_severe: "severity > 0", never: "0"}
reference: never
history: 1
estimand: ate
estimators: [aiptw, hajek, outcome]
level: 0.95
learners: {outcome: linear, treatment: linear, instrument: linear, mediator: linear, censoring: linear}
crossfit: {folds: 5, repeats: 1, seed: 1}
propensity: {clip: 0.01, clip_sides: needed, normalize: false, variance_floor: false}
placebo: {permutations: 0}
