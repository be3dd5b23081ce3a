parameters {
  vector[4] v;
  matrix[2, 3] A;
  array[2, 3] real a;
}
model {
  v ~ std_normal();
}
generated quantities {
  array[2, 1, 2] vector[4] repeated = rep_array(v, 2, 1, 2);
  array[7] matrix[4, 2] tall = {rep_matrix(v, 2), rep_matrix(v[1:2]', 4), rep_matrix(v[1], 4, 2), append_col(v, reverse(v)),
                                to_matrix(append_row(v, -v), 4, 2), to_matrix(append_row(v, -v), 4, 2, 0),
                                append_row(A', v[3:]')};
  array[4] matrix[2, 3] wide = {to_matrix(a), to_matrix({A[2], A[1]}), to_matrix(A', 2, 3), append_col(block(A, 1, 2, 2, 2), col(A, 1))};
  array[12] vector[3] vectors = {rep_vector(v[1], 3), zeros_vector(3), ones_vector(3), one_hot_vector(3, 2), uniform_simplex(3),
                                 linspaced_vector(3, -1, 2), to_vector(a[2]), head(v, 3), tail(v, 3), segment(v, 2, 3),
                                 append_row(1, sub_col(A, 1, 3, 2)), append_row(diagonal(A), 1)};
  array[9] row_vector[3] rows_of = {rep_row_vector(2, 3), zeros_row_vector(3), ones_row_vector(3), one_hot_row_vector(3, 1),
                                    linspaced_row_vector(3, 0, 1), to_row_vector(v[{4, 4, 1}]), row(A, 2),
                                    append_col(7, sub_row(A, 2, 2, 2)), append_col(A[1, :1], A[2, 2:])};
  array[6, 3] real arrays = {zeros_array(3), ones_array(3), one_hot_array(3, 3), linspaced_array(3, 1, 2), reverse(a[1]),
                             append_array(head(a[1], 1), tail(a[2], 2))};
  array[6, 5] int ints = {zeros_int_array(5), ones_int_array(5), one_hot_int_array(5, 4), linspaced_int_array(5, 1, 11),
                          linspaced_int_array(5, 2, 4), linspaced_int_array(5, 1, 2)};
  array[3, 6] real flat = {to_array_1d(A), to_array_1d(a), to_array_1d(to_row_vector(A))};
  array[2, 3] real unpacked = to_array_2d(A);
  array[3] matrix[2, 2] squares = {identity_matrix(2), diag_matrix(v[2:3]), symmetrize_from_lower_tri(A[, 2:3])};
  array[1] real last_only = linspaced_array(1, 3, 4);

  matrix[2, 3] permuted = A;
  permuted[{2, 1}, {3, 1}] = permuted[:, 1:2];
  vector[4] shifted = v;
  shifted[2:4] = shifted[1:3];
  array[2] matrix[2, 3] nested = {A, -A};
  nested[:, 2, 2:3] = {v[1:2]', v[3:4]'};
  nested[1][1] .*= A[2];
  real twice_indexed = v[2:4][{3, 1}][1] + a[, 2][2] + nested[2, , 3][1];
  array[6] real in_loop_order;
  {
    int n = 0;
    for (x in A) {
      n += 1;
      in_loop_order[n] = x;
    }
  }
}
