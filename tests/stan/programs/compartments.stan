// Drug concentrations after repeated doses, by the matrix exponential, with structured data and a user-defined transform.
functions {
  real positive_jacobian(real x) {
    jacobian += x;
    return exp(x);
  }
}
data {
  int N;
  array[N] tuple(real<lower=0>, real<lower=0>) events;
  tuple(vector<lower=0>[N], real) assay;
}
parameters {
  tuple(real, vector<lower=0>[2]) rates;
  real<lower=0> sigma;
}
transformed parameters {
  real absorption = positive_jacobian(rates.1);
  matrix[3, 3] K = [[-absorption, 0, 0], [absorption, -sum(rates.2), rates.2[2]], [0, rates.2[2], -rates.2[2]]];
  array[N] tuple(real, vector[3]) course;
  {
    vector[3] amount = rep_vector(0, 3);
    for (n in 1:N) {
      amount[1] += events[n].2;
      amount = matrix_exp(K * events[n].1) * amount;
      course[n].1 = amount[2] / assay.2;
      course[n].2 = amount;
    }
  }
}
model {
  absorption ~ lognormal(0, 1);
  for (n in 1:N) assay.1[n] ~ lognormal(log(course[n].1), sigma);
}
