// Capture-recapture in an open population, conditional on first capture.
functions {
  int first_seen(array[] int history) {
    for (t in 1:size(history)) if (history[t]) return t;
    return 0;
  }
  int last_seen(array[] int history) {
    int t = size(history);
    while (t > 0 && !history[t]) t -= 1;
    return t;
  }
  vector never_again(vector survival, vector detection) {
    int T = rows(detection);
    vector[T] chance;
    chance[T] = 1;
    for (back in 1:T - 1) {
      int t = T - back;
      chance[t] = 1 - survival[t] + survival[t] * (1 - detection[t + 1]) * chance[t + 1];
    }
    return chance;
  }
}
data {
  int<lower=0> I;
  int<lower=2> T;
  array[I, T] int<lower=0, upper=1> y;
}
transformed data {
  array[I] int<lower=0, upper=T> first, last;
  vector[T] caught = zeros_vector(T);
  for (i in 1:I) {
    first[i] = first_seen(y[i]);
    last[i] = last_seen(y[i]);
    caught += to_vector(y[i]);
  }
}
parameters {
  vector<lower=0, upper=1>[T - 1] survival;
  vector<lower=0, upper=1>[T] detection;
}
transformed parameters {
  vector<lower=0, upper=1>[T] chance = never_again(survival, detection);
}
model {
  for (i in 1:I) {
    if (first[i] == 0) continue;
    for (t in first[i] + 1:last[i]) {
      1 ~ bernoulli(survival[t - 1]);
      y[i, t] ~ bernoulli(detection[t]);
    }
    1 ~ bernoulli(chance[last[i]]);
  }
}
generated quantities {
  vector[T] population = caught ./ detection;
}
