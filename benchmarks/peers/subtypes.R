# R's side of subtypes.py. Each answer is written as doubles, after the seconds that it took.
suppressMessages({library(NMF); library(GSVA)})
folder <- commandArgs(TRUE)[1]
read <- function(name) as.matrix(read.csv(file.path(folder, paste0(name, ".csv")), row.names = 1, check.names = FALSE))
write <- function(name, seconds, answer) writeBin(c(seconds, as.double(answer)), file.path(folder, name))

values <- read("variable")
for (rank in as.integer(commandArgs(TRUE)[-1])) {
  starts <- read(paste0("starts", rank))
  features <- seq_len(nrow(values))
  run <- function(at, ...) {
    start <- unname(starts[, (at - 1) * rank + 1:rank])
    nmf(values, rank, "brunet", seed = nmfModel(W = start[features, ], H = t(start[-features, ])), ...)
  }
  invisible(run(1, maxIter = 10))
  seconds <- system.time({
    runs <- seq_len(ncol(starts) / rank)
    together <- Reduce(`+`, lapply(runs, function(at) connectivity(run(at)))) / length(runs)
    cophcor(together)
  })[["elapsed"]]
  write(paste0("consensus", rank), seconds, together)
}

values <- read("expression")
sets <- jsonlite::fromJSON(file.path(folder, "sets.json"))
invisible(gsva(values[, 1:5], sets, verbose = FALSE))
seconds <- system.time(scores <- gsva(values, sets, verbose = FALSE))[["elapsed"]]
write("R GSVA", seconds, scores[names(sets), ])
