# The data of bench/fixed/compare.py: workers who move between firms, in no order. The true effect is 0.5.
library(data.table)
args <- commandArgs(trailingOnly = TRUE)
n <- as.integer(args[2])
set.seed(1)

worker <- sample.int(n %/% 10, n, replace = TRUE)
firm <- sample.int(1000, n, replace = TRUE)
shared <- rnorm(n %/% 10)[worker] + rnorm(1000)[firm]
x1 <- round(rnorm(n) + shared / 2, 4)
x2 <- round(rnorm(n), 4)
treated <- as.integer(shared / 2 + x1 / 2 + rnorm(n) > 0)
y <- round(0.5 * treated + x1 - x2 / 2 + shared + rnorm(n), 4)
fwrite(data.table(worker, firm, treated, x1, x2, y), args[1])
