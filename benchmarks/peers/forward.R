# Forward selection by held-out likelihood on coxph, as rbsurv defines it, for the splits written by multiomic.py.
library(survival)
folder <- commandArgs(trailingOnly = TRUE)[1]
read <- function(name) as.matrix(read.csv(file.path(folder, name), header = FALSE))
x <- read("genes.csv")
y <- Surv(read("follow_up.csv")[, 1], read("follow_up.csv")[, 2])
held_out <- read("splits.csv") == 1

with_coxph <- function(x, y, ...) coxph(y ~ x, ...)
with_coxph_fit <- function(x, y, init = NULL, control = coxph.control()) {
  coxph.fit(x, y, NULL, NULL, init, control, NULL, "efron", NULL, resid = FALSE)
}
path <- function(fit) {
  chosen <- integer()
  for (step in seq_len(ncol(x) - 1)) {
    candidates <- setdiff(seq_len(ncol(x)), chosen)
    losses <- sapply(candidates, function(gene) sum(sapply(10 * (step - 1) + 1:10, function(split) {
      test <- held_out[split, ]
      beta <- fit(x[!test, c(chosen, gene), drop = FALSE], y[!test])$coefficients
      -fit(x[test, c(chosen, gene), drop = FALSE] %*% beta, y[test], init = 1, control = no_steps)$loglik[1]
    })))
    chosen <- c(chosen, candidates[which.min(losses)])
  }
  chosen
}
no_steps <- coxph.control(iter.max = 0)
for (fit in c(with_coxph, with_coxph_fit)) {
  seconds <- system.time(chosen <- path(fit))[["elapsed"]]
  cat(seconds, chosen - 1, "\n")
}
