// Choices among alternatives, in shards, and counts of them.
functions {
  vector shard(vector beta, vector own, data array[] real x, data array[] int y) {
    int n = size(y);
    matrix[n, 3] utility = to_matrix(x, n, 2) * append_col(to_matrix(beta, 2, 2), rep_vector(own[1], 2));
    vector[n] terms;
    for (i in 1:n) terms[i] = log_softmax(utility[i]')[y[i]];
    return terms;
  }
}
data {
  int S, N;
  array[S, 2 * N] real x;
  array[S, N] int y;
  array[3] int totals;
}
parameters {
  vector[4] beta;
  array[S] vector[1] own;
}
model {
  target += sum(map_rect(shard, beta, own, x, y));
  y[1] ~ categorical_logit_glm(to_matrix(x[1], N, 2), beta[1:3], append_row(beta[2:4]', beta[{4, 1, 1}]'));
  y[2] ~ ordered_logistic_glm(to_matrix(x[2], N, 2, 0), head(beta, 2), [beta[3], beta[3] + exp(beta[4])]');
  totals ~ multinomial(softmax(beta[2:]));
  totals ~ dirichlet_multinomial(exp(beta[:3]));
}
