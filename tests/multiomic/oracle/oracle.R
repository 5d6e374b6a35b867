# Writes pROC's and sva's answers for a simulated cohort. Run it in this folder.
suppressMessages({library(pROC); library(sva)})
set.seed(1)
patients <- 60
risk <- rnorm(patients)
scores <- data.frame(
  event = as.integer(risk + rnorm(patients) > 0),
  model = round(risk + rnorm(patients, sd = 0.5), 2),
  stage = pmin(4, pmax(1, round(2.5 + 0.5 * risk + rnorm(patients)))),
  other = round(0.4 * risk + rnorm(patients), 1)
)
scores$stage[c(3, 11, 40)] <- NA
write.csv(scores, "scores.csv", row.names = FALSE)

curve <- function(rows, name) roc(scores$event[rows], scores[rows, name], levels = 0:1, direction = "<")
areas <- sapply(c("model", "stage", "other"), function(name) {
  rows <- !is.na(scores[[name]])
  p_value <- if (name == "model") NA else roc.test(curve(rows, "model"), curve(rows, name), method = "delong")$p.value
  c(setNames(as.numeric(ci.auc(curve(rows, name))), c("lower", "value", "upper")), p_value = p_value)
})
write.csv(t(areas), "areas.csv")

batch <- rep(0:2, c(12, 8, 6))
genes <- 30
by_batch <- function(values) matrix(values, nrow = 3)[batch + 1, ]
x <- round(8 + matrix(rnorm(length(batch) * genes), ncol = genes) * by_batch(runif(3 * genes, 0.6, 1.6)) +
  by_batch(rnorm(3 * genes)), 2)
write.csv(data.frame(batch, x), "batches.csv", row.names = FALSE)
write.csv(round(t(ComBat(t(x), batch)), 4), "combat.csv", row.names = FALSE)
