data: data.csv
title: Does tutoring raise exam scores?
design: iv
instrument: invited
treatment: tutored
outcome: score
covariates: [score_before, distance, school]
id: pupil
learners: linear
