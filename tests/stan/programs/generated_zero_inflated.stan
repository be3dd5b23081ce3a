// Zero-inflated counts with a monotonic predictor, summed in slices.
functions {
  real inflated_lpmf(int y, real eta, real phi, real zero) {
    if (y == 0) {
      return log_sum_exp(bernoulli_logit_lpmf(1 | zero),
                         bernoulli_logit_lpmf(0 | zero) + neg_binomial_2_log_lpmf(0 | eta, phi));
    } else {
      return bernoulli_logit_lpmf(0 | zero) + neg_binomial_2_log_lpmf(y | eta, phi);
    }
  }
  real monotonic(vector steps, int level) {
    return level == 0 ? 0 : rows(steps) * sum(steps[1:level]);
  }
  array[] int sequence(int first, int last) {
    array[last - first + 1] int all;
    for (n in 1:num_elements(all)) all[n] = n + first - 1;
    return all;
  }
  real slice_lpmf(array[] int unused, int start, int end, data array[] int Y, data array[] int level, real a, real b,
                  vector steps, real phi, real zero) {
    real total = 0;
    for (n in start:end) total += inflated_lupmf(Y[n] | a + b * monotonic(steps, level[n]), phi, zero);
    return total;
  }
}
data {
  int<lower=1> N;
  array[N] int Y;
  array[N] int<lower=0, upper=3> level;
  int grainsize;
}
transformed data {
  array[N] int seq = sequence(1, N);
}
parameters {
  real a, b, zero;
  simplex[3] steps;
  real<lower=0> phi;
}
model {
  target += reduce_sum(slice_lupmf, seq, grainsize, Y, level, a, b, steps, phi, zero);
  target += dirichlet_lpdf(steps | [1, 2, 1]');
  target += inv_gamma_lpdf(phi | 0.4, 0.3) + logistic_lpdf(zero | 0, 1);
}
