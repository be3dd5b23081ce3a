// A spectrum of counts with a falling background and nothing else.
data {
  int<lower=1> N;
  vector[N] energy;  // the centres of bins 1 GeV wide
  array[N] int<lower=0> counts;
}
parameters {
  real<lower=0, upper=10000> background;  // events at all energies
  real<lower=5, upper=200> slope;         // GeV
}
model {
  counts ~ poisson(background / slope * exp(-energy / slope));
}
