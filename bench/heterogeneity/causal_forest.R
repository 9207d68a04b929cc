# Writes grf's out-of-bag effect for each row: Rscript causal_forest.R DATA.csv EFFECTS.txt
paths <- commandArgs(trailingOnly = TRUE)
data <- read.csv(paths[1])
x <- as.matrix(data[, grepl("^x", names(data))])
forest <- grf::causal_forest(x, data$y, data$a, num.threads = 1, seed = 1)
writeLines(format(predict(forest)$predictions, digits = 10), paths[2])
