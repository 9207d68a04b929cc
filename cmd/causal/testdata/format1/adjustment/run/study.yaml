version: 1
title: "Does the training course raise earnings?"
data: "../data.csv"
missing: refuse
design: adjustment
treatment: trained
treated: "1"
control: "0"
outcome: [earnings]
covariates: [age, schooling, region, married, earnings_before, months_jobless]
id: person
by: [region]
estimand: ate
estimators: [aiptw, outcome, iptw, hajek, difference]
level: 0.95
learners: {outcome: linear, treatment: linear, instrument: linear, mediator: linear}
crossfit: {folds: 5, repeats: 1, seed: 1}
propensity: {clip: 0.01, normalize: false, variance_floor: false}
placebo: {outcomes: [earnings_long_before], permutations: 1}
sensitivity: {groups: {age: [age], schooling: [schooling], region: [region], "earlier earnings": [earnings_before], "time out of work": [months_jobless]}}
