functions {
#include prelude.stanfunctions
}
parameters {
  vector[3] v;
  vector[6] w;
  matrix[2, 3] A;
}
transformed parameters {
  array[7] vector[3] vectors = {lower_bound_jacobian(v, w[1]), upper_bound_jacobian(v, w[:3]),
                                lower_upper_bound_jacobian(v, -2, exp(w[4:])), offset_multiplier_jacobian(v, 1, 3),
                                ordered_jacobian(v), positive_ordered_jacobian(v), unit_vector_jacobian(v)};
  array[2] vector[4] longer = {simplex_jacobian(v), sum_to_zero_jacobian(v)};
  array[5] matrix[3, 3] squares = {corr_matrix_jacobian(v, 3), cov_matrix_jacobian(w, 3), cholesky_factor_corr_jacobian(v, 3),
                                   cholesky_factor_cov_jacobian(w, 3, 3), stochastic_column_jacobian(A)};
  matrix[2, 4] by_row = stochastic_row_jacobian(A);
  matrix[3, 4] balanced = sum_to_zero_jacobian(A);
}
model {
  for (item in vectors) target += weigh(item);
  for (item in squares) target += weigh(item);
}
generated quantities {
  array[11] vector[3] there_and_back = {
    lower_bound_unconstrain(lower_bound_constrain(v, 1), 1), upper_bound_unconstrain(upper_bound_constrain(v, 1), 1),
    lower_upper_bound_unconstrain(lower_upper_bound_constrain(v, 1, 4), 1, 4),
    offset_multiplier_unconstrain(offset_multiplier_constrain(v, 1, 4), 1, 4), ordered_unconstrain(ordered_constrain(v)),
    positive_ordered_unconstrain(positive_ordered_constrain(v)), unit_vector_unconstrain(unit_vector_constrain(v)),
    simplex_unconstrain(simplex_constrain(v)), sum_to_zero_unconstrain(sum_to_zero_constrain(v)),
    corr_matrix_unconstrain(corr_matrix_constrain(v, 3)), cholesky_factor_corr_unconstrain(cholesky_factor_corr_constrain(v, 3))};
  array[2] vector[6] longer_back = {cov_matrix_unconstrain(cov_matrix_constrain(w, 3)),
                                    cholesky_factor_cov_unconstrain(cholesky_factor_cov_constrain(w, 3, 3))};
  array[2] matrix[2, 3] matrices_back = {stochastic_row_unconstrain(stochastic_row_constrain(A)),
                                         stochastic_column_unconstrain(stochastic_column_constrain(A))};
}
