data: coupons.csv
design: experiment
treatment: coupon
outcome: spend
estimators: [difference]
