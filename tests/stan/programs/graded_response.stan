// An item response model for ordered answers, in long form.
data {
  int<lower=1> N, I, P;
  array[N] int<lower=1, upper=I> item;
  array[N] int<lower=1, upper=P> person;
  array[N] int<lower=1, upper=4> answer;
}
parameters {
  array[I] ordered[3] cuts;
  vector<lower=0>[I] discrimination;
  sum_to_zero_vector[P] ability;
}
model {
  for (c in cuts) c ~ normal(0, 3);
  discrimination ~ lognormal(0, 0.5);
  ability ~ std_normal();
  answer ~ ordered_logistic(discrimination[item] .* ability[person], cuts[item]);
}
generated quantities {
  vector[N] log_lik;
  for (n in 1:N) log_lik[n] = ordered_probit_lpmf(answer[n] | ability[person[n]], cuts[item[n]]);
  array[P] int order = sort_indices_desc(ability);
  real best = ability[order[1]];
  array[P] int below;
  for (p in 1:P) below[p] = rank(ability, p);
}
