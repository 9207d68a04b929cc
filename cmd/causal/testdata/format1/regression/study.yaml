data: data.csv
treatment: discount
outcome: units
covariates: [rainfall]
fixed_effects: [shop, week]
cluster: shop
second_cluster: week
