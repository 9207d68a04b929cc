data: data.csv
design: longitudinal
unit: patient
time: visit
treatment: dosed
outcome: recovery
covariates: [severity]
regimes: {always: 1, when_severe: severity > 0, never: 0}
history: 1
missing: adjust
learners: linear
