functions {
#include prelude.stanfunctions
}
parameters {
  vector[4] v, w;
  matrix[2, 3] A;
  simplex[4] p;
}
transformed parameters {
  array[20] real numbers = {sum(A), prod(v), min(A), max(v), mean(A), variance(v), sd(A), log_sum_exp(A), log_sum_exp(800 * v) / 800,
                            log_mix(p, v), log_mix(p, {v, w}), norm1(v), norm2(w'), distance(v, w'), squared_distance(v, w),
                            sum(v[2:1]), prod(v[2:1]), variance({v[1]}), dot_self(v), dot_product(v, w')};
  array[5] vector[4] vectors = {cumulative_sum(v), softmax(900 * v), log_softmax(v), sort_asc(v), sort_desc(w)};
}
model {
  target += weigh(numbers);
  for (item in vectors) target += weigh(item);
}
generated quantities {
  array[11] int sizes = {size(v), size(A), size({A, A, A}), num_elements({A, A}), rows(v), cols(v), rows(v'), cols(A),
                         sum({1, 2}), prod({2, 3}), max({4, 9}) - min({4, 9})};
  array[3] int of_matrices = dims({A});
  array[2] int of_vector = dims(v);
  array[3] int of_rows = dims({v'});
  array[3] real of_nothing = {min(v[2:1]), max(v[2:1]), log_sum_exp(v[2:1])};
  array[2, 4] int orders = {sort_indices_asc(v), sort_indices_desc(v)};
  array[3] int sorted_ints = cumulative_sum(sort_desc({2, 7, 3}));
  int third = rank(v, 3);
  array[4] real quantiles = quantile(v, {0, 0.3, 0.5, 1});
  real median = quantile(w, 0.5);
}
