// Each at a size that is unrolled, and at one that is not.
functions {
#include prelude.stanfunctions
  vector solved(matrix A) {
    int n = rows(A);
    matrix[n, n] S = add_diag(tcrossprod(A), 1);
    matrix[n, n] L = cholesky_decompose(S);
    matrix[n, 2] B = cos(A[, 1:2]);
    matrix[n, n] known = add_diag(rep_matrix(linspaced_vector(n, 0, 1), n), 1);
    return [weigh(mdivide_left(A, B)), weigh(mdivide_right(B', A)), weigh(mdivide_left_tri_low(L, B)),
            weigh(mdivide_right_tri_low(B', L)), weigh(mdivide_left_spd(S, B)), weigh(mdivide_right_spd(B', S)), weigh(inverse(A)),
            weigh(inverse_spd(S)), weigh(chol2inv(L)), weigh(generalized_inverse(B)), determinant(A), log_determinant(A),
            log_determinant_spd(S), weigh(L), weigh(matrix_exp(A)), weigh(matrix_exp_multiply(A, B)),
            weigh(scale_matrix_exp_multiply(exp(A[1, 1]), A, B)), weigh(known \ B)]';
  }
}
parameters {
  matrix[6, 6] A;
}
transformed parameters {
  vector[18] small = solved(A[:3, :3]), large = solved(A);
}
model {
  target += weigh(small) + weigh(large);
}
