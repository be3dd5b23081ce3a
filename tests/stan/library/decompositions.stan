functions {
#include prelude.stanfunctions
}
parameters {
  matrix[4, 3] A;
}
transformed parameters {
  matrix[3, 3] S = crossprod(A);
  array[7] real weighed = {weigh(qr_thin_Q(A)), weigh(qr_thin_R(A)), weigh(eigenvalues_sym(S)), weigh(eigenvectors_sym(S)),
                           weigh(singular_values(A)), weigh(svd_U(A)), weigh(svd_V(A'))};
}
model {
  target += weigh(weighed);
}
generated quantities {
  array[2] matrix[4, 4] Q = {qr_Q(A), qr(A).1};
  array[3] matrix[4, 3] tall = {qr_R(A), qr_thin(A).1, svd(A).1};
  vector[3] values = eigendecompose_sym(S).2;
}
