// Returns whose log variance is autoregressive, with a moving-average mean.
data {
  int<lower=2> T;
  vector[T] y;
}
parameters {
  real mu;
  real<lower=-1, upper=1> phi, theta;
  real<lower=0> sigma;
  vector[T] shocks;
}
transformed parameters {
  vector[T] h = shocks * sigma;
  h[1] /= sqrt(1 - phi ^ 2);
  h += mu;
  for (t in 2:T) h[t] += phi * (h[t - 1] - mu);
}
model {
  vector[T] error = y;
  for (t in 2:T) error[t] -= theta * error[t - 1];
  (phi + 1) / 2 ~ beta(20, 1.5);
  sigma ~ cauchy(0, 5);
  shocks ~ std_normal();
  tail(error, T - 1) ~ normal(0, exp(h[2:] / 2));
}
