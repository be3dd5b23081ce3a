// A hidden Markov model, with its most probable path traced back through indexes that depend on the draw.
data {
  int T, K;
  vector[T] y;
}
parameters {
  row_stochastic_matrix[K, K] transition;
  simplex[K] initial;
  ordered[K] mu;
}
transformed parameters {
  matrix[K, T] fit;
  for (t in 1:T) for (k in 1:K) fit[k, t] = normal_lpdf(y[t] | mu[k], 0.7);
}
model {
  target += hmm_marginal(fit, transition, initial);
}
generated quantities {
  matrix[K, T] smoothed = hmm_hidden_state_prob(fit, transition, initial);
  array[T] int<lower=1, upper=K> sampled = hmm_latent_rng(fit, transition, initial);
  array[T] int<lower=1, upper=K> path;
  array[K] int visits = zeros_int_array(K);
  {
    array[T, K] int from;
    array[T, K] real best;
    best[1] = to_array_1d(col(fit, 1) + log(initial));
    for (t in 2:T) for (k in 1:K) {
      best[t, k] = negative_infinity();
      for (j in 1:K) {
        real score = best[t - 1, j] + log(transition[j, k]) + fit[k, t];
        if (score > best[t, k]) {
          from[t, k] = j;
          best[t, k] = score;
        }
      }
    }
    for (k in 1:K) if (best[T, k] == max(best[T])) path[T] = k;
    for (t in 1:T - 1) path[T - t] = from[T - t + 1, path[T - t + 1]];
    for (k in path) visits[k] += 1;
  }
}
