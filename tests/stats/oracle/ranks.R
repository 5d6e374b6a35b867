# Run from this folder: Rscript ranks.R
set.seed(1)
rows <- list()
for (n in c(6, 25, 49, 50, 113)) for (digits in c(0, 6)) {
  x <- round(rnorm(n, 0.6, 2), digits)
  y <- round(rnorm(n, 0, 2), digits)
  rho <- cor.test(x, y, method = "spearman", exact = FALSE)
  rows[[length(rows) + 1]] <- suppressWarnings(data.frame(
    x = paste(x, collapse = " "), y = paste(y, collapse = " "),
    signed_rank = wilcox.test(x, y, paired = TRUE)$p.value, rank_sum = wilcox.test(x, y[-1])$p.value,
    rho = rho$estimate, rho_p = rho$p.value
  ))
}
write.csv(do.call(rbind, rows), "ranks.csv", row.names = FALSE)
