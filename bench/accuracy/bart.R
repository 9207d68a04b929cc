# Scores BART on the sets that a folder's sets.csv lists: Rscript bart.R FOLDER
# That file has the columns design, file, estimand (ate or att), truth and, if known, oracle.
# Each set has the treatment a, the outcome y and covariates x*.
library(dbarts)

features <- function(data) {
  covariates <- data[startsWith(names(data), "x")]
  for (name in names(Filter(anyNA, covariates))) {
    gaps <- is.na(covariates[[name]])
    if (is.factor(covariates[[name]])) {
      covariates[[name]] <- addNA(covariates[[name]])
    } else {
      covariates[[name]][gaps] <- median(covariates[[name]], na.rm = TRUE)
      covariates[[paste0(name, "_gap")]] <- as.numeric(gaps)
    }
  }
  makeModelMatrixFromDataFrame(covariates)
}

# Returns draws of the mean of y, a row for each draw, at the rows of x and of at.
draws <- function(x, y, at = NULL) {
  fit <- bart2(x, y, at, n.trees = 75, n.chains = 3, n.burn = 300, n.samples = 200,
               n.threads = 1, combineChains = TRUE, verbose = FALSE, seed = 1)
  link <- if (all(y %in% 0:1)) pnorm else identity
  list(seen = link(fit$yhat.train), at = if (!is.null(at)) link(fit$yhat.test))
}

effect <- function(file, estimand) {
  data <- read.csv(file, stringsAsFactors = TRUE, na.strings = "")
  x <- features(data)
  x <- cbind(x, propensity = colMeans(draws(x, data$a)$seen))
  fit <- draws(cbind(x, a = data$a), data$y, cbind(x, a = 1 - data$a))
  effects <- sweep(fit$seen - fit$at, 2, 2 * data$a - 1, "*")[, estimand == "ate" | data$a == 1]
  # A Bayesian bootstrap over the rows makes the interval the population's.
  weights <- matrix(rexp(length(effects)), nrow(effects))
  population <- rowSums(effects * weights) / rowSums(weights)
  c(estimate = mean(effects), low = unname(quantile(population, 0.025)), high = unname(quantile(population, 0.975)))
}

set.seed(1)
folder <- commandArgs(trailingOnly = TRUE)[1]
sets <- read.csv(file.path(folder, "sets.csv"))
for (design in unique(sets$design)) {
  own <- sets[sets$design == design, ]
  found <- as.data.frame(t(mapply(effect, file.path(folder, own$file), own$estimand)))
  rmse <- function(estimate) sqrt(mean((estimate - own$truth)^2))
  cat(sprintf("%-12s RMSE %.3f, %d of %d cover, width %.2f", design, rmse(found$estimate),
              sum(found$low <= own$truth & own$truth <= found$high), nrow(own), mean(found$high - found$low)))
  cat(if (!is.null(own$oracle)) sprintf(", RMSE over the oracle's %.2f", rmse(found$estimate) / rmse(own$oracle)), "\n")
}
