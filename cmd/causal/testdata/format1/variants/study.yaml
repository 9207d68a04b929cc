data: data.csv
treatment: tutored
outcome: score
covariates: [score_before, absences]
labels: {score: Test score}
digits: 1
variants:
  On the treated: {estimand: att}
  Fewer covariates: {covariates: [score_before]}
sensitivity: false
learners: linear
