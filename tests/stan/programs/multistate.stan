// Animals that move between two sites or die, by the forward algorithm over arrays.
data {
  int I, T;
  array[I, T] int<lower=1, upper=3> y;
}
parameters {
  array[2] real<lower=0, upper=1> survive, move, see;
}
transformed parameters {
  array[3] simplex[3] go;
  array[3] simplex[3] observe = {[see[1], 0, 1 - see[1]]', [0, see[2], 1 - see[2]]', [0, 0, 1]'};
  for (s in 1:2) {
    go[s][s] = survive[s] * (1 - move[s]);
    go[s][3 - s] = survive[s] * move[s];
    go[s, 3] = 1 - survive[s];
  }
  go[3] = one_hot_vector(3, 3);
}
model {
  array[3] real paths;
  array[T] vector[3] forward;
  for (i in 1:I) {
    for (s in 1:3) forward[1, s] = s == y[i, 1];
    for (t in 2:T)
      for (s in 1:3) {
        for (r in 1:3) paths[r] = forward[t - 1, r] * go[r, s] * observe[s, y[i, t]];
        forward[t, s] = sum(paths);
      }
    target += log(sum(forward[T]));
  }
}
