// Weibull lifetimes that are observed, censored on the right or within an interval, with late entry.
data {
  int N;
  vector<lower=0>[N] time;
  array[N] int<lower=0, upper=2> kind;
  vector[N] dose;
  real<lower=0, upper=min(time)> entry;
}
parameters {
  real<lower=0> shape;
  real a, b;
}
model {
  vector[N] scale = exp(-(a + b * dose) / shape);
  shape ~ gamma(2, 1);
  {a, b} ~ cauchy(0, 2.5);
  for (n in 1:N) {
    if (kind[n] == 0) time[n] ~ weibull(shape, scale[n]) T[entry, ];
    else if (kind[n] == 1) target += weibull_lccdf(time[n] | shape, scale[n]);
    else target += log_diff_exp(weibull_lcdf(time[n] + 0.5 | shape, scale[n]), weibull_lcdf(time[n] | shape, scale[n]));
  }
}
generated quantities {
  real median = exp(-a / shape) * log2() ^ inv(shape);
}
