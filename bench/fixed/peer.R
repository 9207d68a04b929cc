# The peer's side of bench/fixed/compare.py. `lean` spares fixest the memory of what is not asked for.
suppressPackageStartupMessages({
  library(data.table)
  library(fixest)
})
args <- commandArgs(trailingOnly = TRUE)
threads <- as.integer(args[2])
setDTthreads(threads)

fit <- feols(
  y ~ treated + x1 + x2 | worker + firm, fread(args[1]),
  cluster = ~worker, nthreads = threads, lean = TRUE, notes = FALSE
)
cat(sprintf('{"estimate": %.15g, "std_error": %.15g}\n', coef(fit)[1], se(fit)[1]))
