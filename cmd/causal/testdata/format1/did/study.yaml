data: data.csv
title: Does online booking bring clinics more visits?
design: did
unit: clinic
time: year
first_treated: adopted
outcome: visits
covariates: [doctors, catchment, urban]
learners: linear
