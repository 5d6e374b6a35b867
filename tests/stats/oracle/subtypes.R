# Writes R's NMF and GSVA of a simulated matrix: run it in this folder. Made with NMF 0.25 and GSVA 1.46.
suppressMessages({library(NMF); library(GSVA)})
set.seed(1)
genes <- 61; samples <- 24; rank <- 3
raised <- outer(c(rep(1:3, each = 3), rep(0, genes - 9)), rep(1:3, 8), "==")
x <- round(matrix(rgamma(genes * samples, 6), genes) * (1 + 3 * raised), 1)
# Genes with one outlier tie with each other in GSVA's rankings.
x[c(20, 45, 58), ] <- 0
x[c(20, 45, 58), 5] <- c(3, 9, 1)
dimnames(x) <- list(paste0("g", 1:genes), paste0("s", 1:samples))

starts <- lapply(1:6, function(run) round(matrix(runif((genes + samples) * rank, 0.1, 9), ncol = rank), 1))
fits <- lapply(starts, function(start) {
  nmf(x, rank, "brunet", seed = nmfModel(W = start[1:genes, ], H = t(start[-(1:genes), ])))
})
# Some runs' labels are spoilt, so that the consensus is not all 0 and 1.
labels <- sapply(1:6, function(run) replace(as.integer(predict(fits[[run]])), sample(samples, run), 1))
together <- Reduce(`+`, lapply(1:6, function(run) outer(labels[, run], labels[, run], "=="))) / 6
sets <- list(1:9, c(20, 30:36), c(45, 58, 2), seq(1, genes, 2))
scores <- gsva(x, setNames(lapply(sets, function(set) rownames(x)[set]), 1:4), verbose = FALSE)

first <- fits[[1]]
writeLines(jsonlite::toJSON(digits = I(12), auto_unbox = TRUE, list(
  values = x, start = starts[[1]], basis = basis(first), coefficients = coef(first), iterations = niter(first),
  divergence = residuals(first), score = unname(featureScore(first)),
  extracted = sort(extractFeatures(first, format = "combine")), labels = t(labels), cophenetic = cophcor(together),
  untied_cophenetic = cophcor(cor(x)), sets = sets, gsva = t(scores)
)), "subtypes.json")
