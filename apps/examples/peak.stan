// The same background, and a peak of unknown size and place, as wide as the detector's resolution.
data {
  int<lower=1> N;
  vector[N] energy;  // the centres of bins 1 GeV wide
  array[N] int<lower=0> counts;
}
transformed data {
  real resolution = 2;  // GeV
}
parameters {
  real<lower=0, upper=300> signal;        // events in the peak
  real<lower=20, upper=60> mass;          // GeV
  real<lower=0, upper=10000> background;  // events at all energies
  real<lower=5, upper=200> slope;         // GeV
}
model {
  vector[N] shape = exp(-0.5 * square((energy - mass) / resolution)) / (resolution * sqrt(2 * pi()));
  counts ~ poisson(signal * shape + background / slope * exp(-energy / slope));
}
