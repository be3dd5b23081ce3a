// A local linear trend, filtered by hand and by the built-in density.
functions {
  tuple(vector, matrix, real) filter_step(tuple(vector, matrix) state, real y, matrix G, matrix W, real noise) {
    row_vector[2] F = [1, 0];
    vector[2] m = G * state.1;
    matrix[2, 2] P = quad_form_sym(state.2, G') + W;
    real S = F * P * F' + noise;
    vector[2] gain = P * F' / S;
    return (m + gain * (y - F * m), P - gain * gain' * S, normal_lpdf(y | F * m, sqrt(S)));
  }
}
data {
  int T;
  row_vector[T] y;
}
transformed data {
  matrix[2, 2] G = [[1, 1], [0, 1]];
}
parameters {
  positive_ordered[2] innovation;
  real<lower=0> noise;
}
transformed parameters {
  vector[2] m = zeros_vector(2);
  matrix[2, 2] P = 10 * identity_matrix(2);
  vector[T] terms;
  for (t in 1:T) (m, P, terms[t]) = filter_step((m, P), y[t], G, diag_matrix(reverse(innovation)), noise);
}
model {
  target += terms;
  to_matrix(y) ~ gaussian_dlm_obs([[1], [0]], G, [noise]', diag_matrix(innovation), [0, 0]', identity_matrix(2));
}
