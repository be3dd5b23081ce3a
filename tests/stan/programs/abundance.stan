// Repeated counts of an unknown number of animals, which is summed out.
data {
  int R, T, K;
  array[R, T] int<lower=0> y;
  vector[R] cover;
}
parameters {
  vector[2] beta;
  real logit_p;
}
transformed parameters {
  matrix[R, K + 1] lp = rep_matrix(negative_infinity(), R, K + 1);
  for (r in 1:R)
    for (n in max(y[r]):K)
      lp[r, n + 1] = poisson_log_lpmf(n | beta[1] + beta[2] * cover[r]) + binomial_logit_lpmf(y[r] | n, logit_p);
}
model {
  beta ~ normal(0, 3);
  for (r in 1:R) target += log_sum_exp(lp[r, max(y[r]) + 1:]);
}
generated quantities {
  vector[R] expected;
  array[R] int N;
  int seen_again = 0;
  for (r in 1:R) {
    vector[K + 1] posterior = softmax(lp[r]');
    expected[r] = linspaced_row_vector(K + 1, 0, K) * posterior;
    N[r] = categorical_rng(posterior) - 1;
    for (animal in 1:N[r]) seen_again += bernoulli_logit_rng(logit_p);
  }
}
