data: data.csv
design: synthetic
unit: region
time: week
treatment: campaign
outcome: sales
estimators: [sdid]
