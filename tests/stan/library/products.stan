functions {
#include prelude.stanfunctions
}
transformed data {
  matrix[3, 3] S = [[1.5, 0, 2], [0, 0, 0], [0, -3, 4]];
  tuple(vector[4], array[4] int, array[4] int) sparse = csr_extract(S);
}
parameters {
  vector[3] v;
  matrix[3, 3] A, D;
  matrix[3, 2] B;
}
transformed parameters {
  array[7] real numbers = {quad_form(A, v), quad_form_sym(A + A', v), trace(A), trace_quad_form(A, B), trace_quad_form(A, v),
                           trace_gen_quad_form(D, A, D'), trace_dot(A, D)};
  array[5] vector[3] vectors = {rows_dot_product(A, D), rows_dot_self(B), columns_dot_product(A, D)', columns_dot_self(A)',
                                csr_matrix_times_vector(3, 3, sparse.1, sparse.2, sparse.3, v)};
  array[13] matrix[3, 3] matrices = {tcrossprod(B), crossprod(A), multiply_lower_tri_self_transpose(B), quad_form(A, D),
                                     quad_form_sym(A + A', D), quad_form_diag(A, v), diag_pre_multiply(v, A),
                                     diag_post_multiply(A, v'), add_diag(A, v), matrix_power(A, 5), matrix_power(A, 0), S * A * S,
                                     csr_to_dense_matrix(3, 3, csr_extract_w(S) * v[1], csr_extract_v(S), csr_extract_u(S))};
}
model {
  // Large enough to be one node.
  matrix[50, 50] big = sin(linspaced_vector(50, 0, 9) * linspaced_row_vector(50, 1, 2) + v[1]);
  target += weigh(big * (big' + v[2])) / 1000 + weigh(numbers);
  for (item in vectors) target += weigh(item);
  for (item in matrices) target += weigh(item);
}
