// A broken line whose knot is a parameter, so that each observation branches on it.
functions {
  real huber(real r, real k) {
    if (k <= 0) reject("k must be positive, but is ", k);
    if (abs(r) < k) return r ^ 2 / 2;
    return k * (abs(r) - k / 2);
  }
}
data {
  int N;
  array[N] real x, y;
}
parameters {
  real level;
  array[2] real slope;
  real<lower=min(x), upper=max(x)> knot;
  real<lower=0> k;
}
model {
  for (n in 1:N) {
    real mu = level + slope[1 + int_step(x[n] - knot)] * (x[n] - knot);
    target += -huber(y[n] - mu, k) - (x[n] > knot && y[n] > mu ? 0.1 * log(y[n] - mu + 1) : 0);
  }
  k ~ lognormal(0, 1);
}
generated quantities {
  int first_after = 0;
  for (n in 1:N) {
    if (x[n] <= knot) continue;
    first_after = n;
    break;
  }
}
