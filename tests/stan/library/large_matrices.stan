// Sizes at which factorisations, solves and products are single nodes, and are not multiples of their blocks.
functions {
#include prelude.stanfunctions
  matrix filled(int m, int n, vector v) {
    return sin(linspaced_vector(m, 0, 40) * linspaced_row_vector(n, 1, 9) + v[1]) * v[2];
  }
}
transformed data {
  matrix[21, 21] known = add_diag(tcrossprod(filled(21, 9, [1, 1]')), 1);
}
parameters {
  vector[2] v, w;
}
transformed parameters {
  vector[8] results;
  {
    matrix[71, 71] L = cholesky_decompose(add_diag(tcrossprod(filled(71, 11, v)), 1));
    matrix[71, 9] B = filled(71, 9, w);
    results = [weigh(L), weigh(L * B), weigh(L * B[, 2]), weigh(B[, 2]' * L), weigh(mdivide_left_tri_low(L, B)),
               weigh(mdivide_right_tri_low(B', L)), multi_normal_cholesky_lpdf(B[, 2] | B[, 3], L),
               multi_normal_lpdf(B[:21, 2] | B[:21, 3], known)]';
  }
}
model {
  target += weigh(results);
}
