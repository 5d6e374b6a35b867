# R's answers for the evidence on cohort.csv. Run in this folder after survival.R: Rscript evidence.R
library(survival)
library(pROC)
cohort <- read.csv("cohort.csv")
cohort$group <- findInterval(cohort$a, c(-0.4, 0.4))
cohort$competing <- as.integer(cohort$event == 0 & cohort$e > 0)
strict <- coxph.control(eps = 1e-11, iter.max = 100)
answers <- NULL
add <- function(times, what, value) answers <<- rbind(answers, data.frame(times, what, value = as.vector(value)))

for (times in c("distinct", "tied")) {
  time <- cohort[[times]]
  y <- Surv(time, cohort$event)
  at <- if (times == "tied") 3 else 0.7
  stratified <- coxph(y ~ a + b + strata(c), cohort, control = strict)
  add(times, "stratified_coefficients", coef(stratified))
  add(times, "stratified_errors", sqrt(diag(vcov(stratified))))
  add(times, "stratified_dfbeta", t(residuals(stratified, "dfbeta")[1:8, ]))
  add(times, "stratified_zph", cox.zph(stratified)$table[1:2, "chisq"])
  add(times, "stratified_c", concordance(y ~ a + strata(c), cohort, reverse = TRUE)$concordance)
  add(times, "stratified_log_rank", survdiff(y ~ group + strata(c), cohort)$chisq)
  curves <- survfit(coxph(y ~ a + strata(c), cohort, control = strict), data.frame(a = 0.3), conf.type = "log-log")
  add(times, "stratified_survival", with(summary(curves, times = at), rbind(surv, lower, upper)))

  alone <- coxph(y ~ a, cohort, control = strict)
  add(times, "slope", c(coef(alone), sqrt(vcov(alone))))
  add(times, "zph", cox.zph(alone)$table[1, "chisq"])
  add(times, "uno", concordance(y ~ a, cohort, reverse = TRUE, timewt = "n/G2", ymax = at)$concordance)
  add(times, "log_rank", survdiff(y ~ group, cohort)$chisq)
  add(times, "hazard_ratios", exp(rev(coef(coxph(y ~ factor(group), cohort, control = strict)))))
  add(times, "adjusted_hazard_ratios", exp(coef(coxph(y ~ factor(group) + b, cohort, control = strict)))[c(2, 1, 3)])
  add(times, "kaplan_meier", with(summary(survfit(y ~ 1, conf.type = "log-log"), times = at), c(surv, lower, upper)))

  state <- factor(cohort$event + 2 * cohort$competing, 0:2)
  add(times, "incidence", summary(survfit(Surv(time, state) ~ 1), times = at)$pstate[, 2])
  causes <- coxph(Surv(time, state) ~ a, cohort, id = seq_along(time), ties = "efron", control = strict)
  add(times, "cox_incidence", summary(survfit(causes, data.frame(a = c(-1, 0.3, 1))), times = at)$pstate[1, , 2])
}
curve <- roc(cohort$event, cohort$a, levels = 0:1, direction = "<")
add("labels", "auc", c(auc(curve), var(curve, method = "delong")))
add("labels", "slope", coef(glm(event ~ a, binomial, cohort))[2])
write.csv(answers, "evidence.csv", row.names = FALSE)
