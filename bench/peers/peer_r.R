# Run by peer_r.py: Rscript peer_r.R TOOL MODEL DATA SECONDS SEED GLM OUTPUT.
# Each set-up function returns function(n), which makes n iterations and returns draws in the Stan program's order.
arguments <- commandArgs(trailingOnly = TRUE)
data <- jsonlite::fromJSON(arguments[3])
seed <- as.integer(arguments[5])
set.seed(seed)
powers <- function() outer(data$x, 0:data$order, `^`)

jags_sampler <- function(text, values, monitored) {
  if (arguments[6] == "yes") rjags::load.module("glm", quiet = TRUE)
  inits <- list(.RNG.name = "base::Mersenne-Twister", .RNG.seed = seed)
  model <- rjags::jags.model(textConnection(text), values, inits, n.adapt = 1000, quiet = TRUE)
  function(n) {
    samples <- rjags::jags.samples(model, monitored, n, progress.bar = "none")
    do.call(cbind, lapply(samples[monitored], function(s) t(matrix(s, ncol = n))))
  }
}

# JAGS updates the coefficients as one conjugate block only under normal priors, so vague normal and gamma priors
# stand in for the flat and Jeffreys ones.
jags_polynomial <- function() {
  jags_sampler("model {
    for (k in 1:K) { c[k] ~ dnorm(0, 1e-8) }
    precision ~ dgamma(1e-6, 1e-6)
    sigma2 <- 1 / precision
    mu <- X %*% c
    for (n in 1:N) { y[n] ~ dnorm(mu[n], precision) }
  }", list(N = data$N, K = data$order + 1, X = powers(), y = data$y), c("c", "sigma2"))
}

jags_schools <- function() {
  jags_sampler("model {
    mu ~ dnorm(0, 1 / 25)
    tau ~ dt(0, 1 / 25, 1) T(0,)
    for (j in 1:J) {
      z[j] ~ dnorm(0, 1)
      y[j] ~ dnorm(mu + tau * z[j], 1 / sigma[j]^2)
    }
  }", data, c("mu", "tau", "z"))
}

# Conjugate Gibbs in C++. The bounds of +-200 are dropped: they are far from the posterior.
mcmcpack_polynomial <- function() {
  loadNamespace("MCMCpack")
  X <- powers()
  y <- data$y
  function(n) MCMCpack::MCMCregress(y ~ X - 1, burnin = 0, mcmc = n, c0 = 1e-6, d0 = 1e-6, seed = seed)
}

# Random-walk Metropolis in C++, shaped by the maximum-likelihood covariance.
mcmcpack_logistic <- function() {
  loadNamespace("MCMCpack")
  X <- data$X
  y <- data$y
  precision <- diag(c(5, rep(2.5, data$K))^-2)
  function(n) {
    MCMCpack::MCMClogit(y ~ X, burnin = 0, mcmc = n, B0 = precision, tune = 2.38 / sqrt(data$K + 1), seed = seed)
  }
}

seconds <- function(action) system.time(action, gcFirst = FALSE)[["elapsed"]]
setup <- seconds(sampler <- get(paste0(arguments[1], "_", arguments[2]))())
warmup <- seconds(sampler(1000))
iterations <- min(1e6, ceiling(5000 * as.numeric(arguments[4]) / max(seconds(sampler(5000)), 0.001)))
sampling <- seconds(draws <- sampler(iterations))
writeBin(as.vector(draws), arguments[7])
times <- list(setup = setup, warmup = warmup, sampling = sampling, columns = ncol(draws))
cat(jsonlite::toJSON(times, auto_unbox = TRUE), "\n", sep = "")
