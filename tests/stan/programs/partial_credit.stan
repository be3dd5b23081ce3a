// Items with different numbers of steps, held in one ragged vector.
functions {
  real credit_lpmf(int y, real ability, vector steps) {
    return categorical_logit_lpmf(y + 1 | cumulative_sum(append_row(0, ability - steps)));
  }
}
data {
  int I, P;
  array[P, I] int<lower=0> y;
}
transformed data {
  array[I] int m, start;
  for (i in 1:I) {
    m[i] = max(y[:, i]);
    start[i] = i == 1 ? 1 : start[i - 1] + m[i - 1];
  }
}
parameters {
  vector[sum(m) - 1] free;
  real<lower=0> spread;
  vector<multiplier=spread>[P] ability;
}
transformed parameters {
  vector[sum(m)] steps;
  steps[:sum(m) - 1] = free;
  steps[sum(m)] = -sum(free);
}
model {
  target += normal_lpdf(steps | 0, 3);
  spread ~ exponential(0.5);
  ability ~ normal(0, spread);
  for (p in 1:P) for (i in 1:I) y[p][i] ~ credit(ability[p], segment(steps, start[i], m[i]));
}
