# Runs a study on a data frame and loads its results. Needs `causal` on PATH, and jsonlite.

run_study <- function(frame, study, folder) {
  write.csv(frame, file.path(folder, "data.csv"), row.names = FALSE)
  path <- file.path(folder, "study.json")
  jsonlite::write_json(c(study, data = "data.csv"), path, auto_unbox = TRUE, digits = NA)
  out <- file.path(folder, "out")
  status <- system2("causal", shQuote(c("run", path, "--out", out, "--quiet")))
  if (status != 0) stop("causal exited with code ", status)
  jsonlite::fromJSON(file.path(out, "results.json"))
}

folder <- tempfile()
dir.create(folder)
simulated <- file.path(folder, "training.csv")
stopifnot(system2("causal", shQuote(c("simulate", "training", "--out", simulated))) == 0)
results <- run_study(read.csv(simulated), list(
  treatment = "trained",
  outcome = "earnings",
  covariates = c("age", "schooling", "region", "months_jobless", "earnings_before")
), folder)
print(results$estimates[c("estimator", "estimate", "ci_low", "ci_high")])
print(results$checks[c("name", "status")])
