# glmnet's grouped multinomial path. Arguments: a folder with x.bin, y.txt and penalties.txt; the convergence threshold.
suppressMessages(library(glmnet))
arguments <- commandArgs(TRUE)
setwd(arguments[1])
y <- scan("y.txt", quiet = TRUE)
x <- matrix(readBin("x.bin", "double", file.size("x.bin") / 8), length(y), byrow = TRUE)
seconds <- system.time(
  fit <- glmnet(x, factor(y), family = "multinomial", type.multinomial = "grouped", standardize = FALSE,
                lambda = scan("penalties.txt", quiet = TRUE), thresh = as.numeric(arguments[2]), maxit = 1e7)
)
norms <- sqrt(as.matrix(Reduce(`+`, lapply(fit$beta, function(one) one^2))))
write.csv(data.frame(
  objective = deviance(fit) / (2 * length(y)) + fit$lambda * colSums(norms),
  genes = apply(norms > 0, 2, function(chosen) paste(which(chosen) - 1, collapse = " "))
), "glmnet.csv", row.names = FALSE)
cat(seconds[["user.self"]] + seconds[["sys.self"]])
