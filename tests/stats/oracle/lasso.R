# Makes lasso_cells.csv and lasso.csv: simulated cells, and glmnet's grouped multinomial path run to convergence.
library(glmnet)
set.seed(1)
y <- rep(0:3, c(30, 20, 15, 10))
x <- matrix(rnorm(75 * 40), 75) + rnorm(75) + matrix(rnorm(4 * 40) * rbinom(4 * 40, 1, 0.15), 4)[y + 1, ]
x <- round(scale(x), 2)
write.csv(data.frame(y, x), "lasso_cells.csv", row.names = FALSE)
fit <- glmnet(x, factor(y), family = "multinomial", type.multinomial = "grouped", standardize = FALSE,
              nlambda = 20, lambda.min.ratio = 0.01, thresh = 1e-14, maxit = 1e8)
norms <- sqrt(as.matrix(Reduce(`+`, lapply(fit$beta, function(one) one^2))))
write.csv(data.frame(
  penalty = fit$lambda,
  objective = deviance(fit) / (2 * length(y)) + fit$lambda * colSums(norms),
  genes = apply(norms > 1e-12, 2, function(chosen) paste(which(chosen) - 1, collapse = " "))
), "lasso.csv", row.names = FALSE)
