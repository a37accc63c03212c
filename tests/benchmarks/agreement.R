# For each data set in the first file, write rlm's scale and fitted values to the second.
files <- commandArgs(trailingOnly = TRUE)
input <- file(files[1], "rb")
output <- file(files[2], "wb")
while (length(shape <- readBin(input, "double", 2))) {
  X <- matrix(readBin(input, "double", prod(shape)), shape[1])
  y <- readBin(input, "double", shape[1])
  fit <- suppressWarnings(MASS::rlm(cbind(1, X), y, maxit = 5000, acc = 1e-11))
  writeBin(c(if (fit$converged) fit$s else 0, as.double(fitted(fit))), output)
}
close(output)
