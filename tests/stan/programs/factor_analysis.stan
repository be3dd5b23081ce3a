// Two factors with triangular loadings, and a direction on the sphere.
data {
  int N, P;
  matrix[N, P] y;
}
parameters {
  cholesky_factor_cov[P, 2] loadings;
  vector<lower=0>[P] unique;
  unit_vector[P] direction;
}
model {
  matrix[P, P] Q = add_diag(tcrossprod(loadings), unique);
  matrix[N, P] centred = y - rep_matrix(direction', N);
  target += -0.5 * N * log_determinant(Q) - 0.5 * trace(Q \ crossprod(centred));
  to_vector(loadings) ~ normal(0, 2);
  unique ~ inv_gamma(2, 1);
}
generated quantities {
  vector[P] variances = eigenvalues_sym(tcrossprod(loadings) + diag_matrix(unique));
}
