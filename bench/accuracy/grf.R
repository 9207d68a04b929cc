# Times grf's estimate of the ate on one thread: Rscript grf.R DATA.csv
# The file has the treatment a, the outcome y and covariates x*.
library(grf)

data <- read.csv(commandArgs(trailingOnly = TRUE)[1], stringsAsFactors = TRUE)
covariates <- data[startsWith(names(data), "x")]
one_hot <- lapply(Filter(is.factor, covariates), contrasts, contrasts = FALSE)
x <- model.matrix(~ . - 1, covariates, contrasts.arg = one_hot)

cost <- system.time({
  forest <- causal_forest(x, data$y, data$a, num.trees = 500, num.threads = 1, seed = 1)
  effect <- average_treatment_effect(forest)
})
cat(sprintf("ate %.4f, %.2f CPU seconds\n", effect[["estimate"]], cost[["user.self"]] + cost[["sys.self"]]))
