parameters {
  vector<lower=0>[3] a;
  vector<lower=1>[2] b;
  real<lower=-0.5, upper=0.5> z;
}
transformed parameters {
  array[3] real sums = {hypergeometric_3F2(a, b, z), hypergeometric_pFq(a[:1], b, 9 * z), hypergeometric_2F1(a[1], a[2], b[1], z)};
  vector[3] reciprocals = 2 / a;
}
model {
  target += sums;
}
generated quantities {
  array[2] int products = {rising_factorial(3, 4), falling_factorial(7, 3)};
}
