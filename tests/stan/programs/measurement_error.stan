// A regression on a predictor that is measured with error and is partly missing.
data {
  int N, N_missing;
  array[N_missing] int missing;
  array[N - N_missing] int present;
  vector[N - N_missing] x_seen;
  vector[N] y;
  real<lower=0> noise;
}
parameters {
  real centre;
  real<lower=0> spread, precision;
  vector<offset=centre, multiplier=spread>[N] x;
  vector[N_missing] x_unseen;
  row_vector[2] beta;
  real<lower=1> nu;
}
transformed parameters {
  vector[N] x_measured;
  x_measured[present] = x_seen;
  x_measured[missing] = x_unseen;
  real sigma = inv_sqrt(precision);
}
model {
  x ~ normal(centre, spread);
  x_measured ~ normal(x, noise);
  precision ~ gamma(1.0E-3, 1.0E-3);
  nu ~ gamma(2, .1);
  y ~ student_t(nu, append_col(ones_vector(N), x) * beta', sigma);
}
