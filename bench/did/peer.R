# The peer's side of bench/did/compare.py: Callaway and Sant'Anna's doubly robust
# cells and their four averages, with analytic errors and no bootstrap.
suppressPackageStartupMessages({
  library(data.table)
  library(did)
})
setDTthreads(1)

panel <- fread(commandArgs(trailingOnly = TRUE)[1])
panel[, adopted := as.numeric(adopted)]
cells <- att_gt(
  yname = "visits", tname = "year", idname = "clinic", gname = "adopted",
  xformla = ~ doctors + catchment + urban, data = panel,
  control_group = "nevertreated", base_period = "universal", est_method = "dr",
  bstrap = FALSE, cband = FALSE
)
averages <- lapply(
  c(group = "group", dynamic = "dynamic", calendar = "calendar"),
  function(type) aggte(cells, type = type, bstrap = FALSE, cband = FALSE)
)
cat(sprintf(
  '{"estimate": %.15g, "std_error": %.15g, "version": "%s"}\n',
  averages$group$overall.att, averages$group$overall.se, packageVersion("did")
))
