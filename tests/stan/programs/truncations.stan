// Truncated continuous and discrete data, values beyond a limit as parameters, and a user-defined distribution.
functions {
  real lomax_lpdf(real y, real shape) { return log(shape) - (shape + 1) * log1p(y); }
  real lomax_lcdf(real y, real shape) { return log1m_exp(-shape * log1p(y)); }
  real lomax_lccdf(real y, real shape) { return -shape * log1p(y); }
}
data {
  int N, N_beyond;
  real U;
  vector<lower=0, upper=U>[N] y;
  array[N] int<lower=1> counts;
}
parameters {
  real mu;
  real<lower=0> sigma, rate, shape;
  real<upper=min(y)> L;
  array[N_beyond] real<lower=U> beyond;
}
model {
  L ~ normal(0, 2) T[-50, U];
  y ~ cauchy(mu, sigma) T[L, U];
  y ~ logistic(mu + y / 10, sigma) T[, U];
  beyond ~ normal(mu, sigma);
  for (count in counts) {
    count ~ poisson(rate) T[1, ];
    count ~ binomial(12, inv_logit(rate - shape)) T[1, 9];
  }
  y[1] ~ lomax(shape) T[0.01, U];
  y[2] ~ lomax(shape) T[0.01, ];
  y[3] ~ lomax(shape) T[, U];
}
