functions {
#include prelude.stanfunctions
}
parameters {
  real x;
  vector[3] v, w;
  row_vector[3] r;
  matrix[3, 3] A, B;
}
transformed parameters {
  array[12] real numbers = {-x ^ 2, 2 ^ x ^ 2, 2 ^ -x, 1 - x - 2, 8 / x / 2, r * v, +x * -x, x < 0 ? 1 : x < 0.5 ? 2 : 3,
                            pi() * e() + sqrt2() - log2() * log10(), max(x * v), 1_000 * machine_precision(), 1.e1 * .5};
  array[12] vector[3] vectors = {v + w, v - x, x - v, v .* w, v ./ w, x ./ v, v / x, A * v, A \ v, -v, exp(v) .^ w, 2 .^ v};
  array[4] row_vector[3] rows_of = {r * A, r / A, v', r .* r * 2};
  array[8] matrix[3, 3] matrices = {A * B, A / B, A \ B, v * r, A .* B, A' - 1, A ./ (2 + B), x * A \ B};
  array[5] vector[3] by_name = {add(v, w), subtract(v, 1), multiply(A, v), divide(v, 2),
                                elt_multiply(minus(v), elt_divide(plus(w), v))};
}
model {
  target += weigh(numbers);
  for (item in vectors) target += weigh(item);
  for (item in rows_of) target += weigh(item);
  for (item in matrices) target += weigh(item);
}
generated quantities {
  int k = to_int(20 * x);
  array[19] int whole = {7 %/% 2, -7 %/% 2, 7 / -2, 7 % 3, -7 % 3, 7 % -3, k %/% 3, k % 3, modulus(k, -4), 2 * 7 %/% 2, abs(k),
                         min(k, 2), max(k, 2), int_step(k), choose(30, 15), choose(3, 5), is_nan(not_a_number()),
                         is_inf(negative_infinity()), is_inf(positive_infinity() * 0)};
  array[10] int truths = {x < 0, x <= 0, x > 0, x >= 0, k == 1, k != 1, !k, k > 0 && k < 9, k < 0 || k > 9, 1 < 2 == 1};
  array[9] int named_truths = {logical_lt(x, 0), logical_lte(x, 0), logical_gt(x, 0), logical_gte(x, 0), logical_eq(k, 1),
                               logical_neq(k, 1), logical_negation(k), logical_and(k, 1), logical_or(k, 0)};
  array[2] vector[3] each = fmax({v, w}, 0.1);
  matrix[3, 3] each_pair = hypot(A, B);
  vector[3] with_ints = ldexp(v, {1, -2, 3});
}
