// Disease counts on a map, with a conditional autoregressive prior from a list of edges.
functions {
  real neighbours_lpdf(vector phi, array[] int from, array[] int to) {
    return -0.5 * dot_self(phi[from] - phi[to]) + normal_lpdf(sum(phi) | 0, 0.01 * rows(phi));
  }
  vector scaled_lp(vector raw, real scale) {
    raw ~ std_normal();
    return scale * raw;
  }
}
data {
  int N, E;
  array[2, E] int<lower=1, upper=N> edges;
  array[N] int<lower=0> y;
  matrix[N, 3] X;
}
transformed data {
  matrix[N, 3] Q = qr_thin_Q(X) * sqrt(N - 1);
  matrix[3, 3] R_inverse = inverse(qr_thin_R(X) / sqrt(N - 1));
  matrix[N, N] W = rep_matrix(0, N, N);
  for (e in 1:E) W[edges[1, e], edges[2, e]] = 1;
  vector[E] w = csr_extract_w(W);
  array[E] int v = csr_extract_v(W);
  array[N + 1] int u = csr_extract_u(W);
}
parameters {
  vector[3] theta;
  vector[N] phi, raw;
  real<lower=0> scale;
}
transformed parameters {
  vector[N] noise = scaled_lp(raw, scale);
}
model {
  phi ~ neighbours(edges[1], edges[2]);
  profile("likelihood") {
    y ~ poisson_log_glm(Q, phi + noise + 0.1 * csr_matrix_times_vector(N, N, w, v, u, phi), theta);
  }
}
generated quantities {
  vector[3] beta = R_inverse * theta;
}
