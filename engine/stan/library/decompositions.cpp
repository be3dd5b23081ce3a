// QR, symmetric eigenvalue and singular value decompositions.
#include "stan/library/algebra.hpp"
#include "stan/library/builtin.hpp"

namespace lockstep::stan {
namespace {

/// A = Q R by Householder reflections, with the diagonal of R made positive as Stan makes it.
class Householder {
 public:
  explicit Householder(const Matrix& a)
      : columns_(a.transpose().copy()), reflection_count_(std::min(a.rows(), a.cols())) {
    for (std::size_t k = 0; k < reflection_count_; ++k) {
      const std::span<const Real> below = columns_.row(k).subspan(k + 1);
      const Real pivot = columns_(k, k);
      const Real tail_squared_norm = dot(below, below);
      const Real norm = sqrt(square(pivot) + tail_squared_norm);
      const Real reflected = select(tail_squared_norm <= 0, pivot, select(pivot < 0, norm, -norm));
      const Real scale = select(tail_squared_norm <= 0, 0, 1 / (pivot - reflected));
      weights_.push_back(select(tail_squared_norm <= 0, 0, (reflected - pivot) / reflected));
      columns_.at(k, k) = reflected;
      for (std::size_t i = k + 1; i < a.rows(); ++i) columns_.at(k, i) *= scale;
      for (std::size_t j = k + 1; j < a.cols(); ++j) reflect(k, columns_, j);
    }
  }

  Matrix compute_q(bool is_thin) const {
    const std::size_t rows = columns_.cols();
    Matrix q(is_thin ? reflection_count_ : rows, rows);
    for (std::size_t j = 0; j < q.rows(); ++j) {
      q.at(j, j) = j < reflection_count_ ? get_sign(j) : 1;
      for (std::size_t k = std::min(j + 1, reflection_count_); k-- > 0;) reflect(k, q, j);
    }
    return q.transpose();
  }

  Matrix compute_r(bool is_thin) const {
    return Matrix::generate(is_thin ? reflection_count_ : columns_.cols(), columns_.rows(),
                            [&](std::size_t i, std::size_t j) { return i <= j ? get_sign(i) * columns_(j, i) : 0; });
  }

 private:
  Real get_sign(std::size_t k) const { return select(columns_(k, k) < 0, -1, 1); }

  /// Applies I - w v v' to row `j` of `m`, where v is 1 at k and is stored after that in row k of `columns_`.
  void reflect(std::size_t k, Matrix& m, std::size_t j) const {
    const Real projection = weights_[k] * (m(j, k) + dot(columns_.row(k).subspan(k + 1), m.row(j).subspan(k + 1)));
    m.at(j, k) -= projection;
    for (std::size_t i = k + 1; i < m.cols(); ++i) m.at(j, i) -= projection * columns_(k, i);
  }

  /// Each row is a column of A.
  Matrix columns_;
  std::size_t reflection_count_;
  std::vector<Real> weights_;
};

Value compute_qr_pair(const BuiltinCall& call, bool is_thin) {
  const Householder qr(call.get_matrix(0));
  return Value::tuple({qr.compute_q(is_thin), qr.compute_r(is_thin)});
}

Value convert_to_vector(const Matrix& column) { return Value(column).reshape({column.rows()}); }

}  // namespace

FunctionGroup make_decomposition_functions() {
  using C = const BuiltinCall&;
  return {
      "Decompositions",
      {{"qr_thin_Q", "matrix(matrix)", [](C c) -> Value { return Householder(c.get_matrix(0)).compute_q(true); }},
       {"qr_thin_R", "matrix(matrix)", [](C c) -> Value { return Householder(c.get_matrix(0)).compute_r(true); }},
       {"qr_thin", "(matrix, matrix)(matrix)", [](C c) { return compute_qr_pair(c, true); }},
       {"qr_Q", "matrix(matrix)", [](C c) -> Value { return Householder(c.get_matrix(0)).compute_q(false); }},
       {"qr_R", "matrix(matrix)", [](C c) -> Value { return Householder(c.get_matrix(0)).compute_r(false); }},
       {"qr", "(matrix, matrix)(matrix)", [](C c) { return compute_qr_pair(c, false); }},
       {"eigenvectors_sym", "matrix(matrix)",
        [](C c) -> Value { return dense::compute_symmetric_eigensystem(c.get_symmetric_matrix(0))[0]; }},
       {"eigenvalues_sym", "vector(matrix)",
        [](C c) -> Value { return dense::compute_symmetric_eigensystem(c.get_symmetric_matrix(0))[1]; }},
       {"eigendecompose_sym", "(matrix, vector)(matrix)",
        [](C c) {
          const std::vector<Matrix> system = dense::compute_symmetric_eigensystem(c.get_symmetric_matrix(0));
          return Value::tuple({system[0], convert_to_vector(system[1])});
        }},
       {"svd_U", "matrix(matrix)", [](C c) -> Value { return dense::compute_thin_svd(c.get_matrix(0))[0]; }},
       {"singular_values", "vector(matrix)", [](C c) -> Value { return dense::compute_thin_svd(c.get_matrix(0))[1]; }},
       {"svd_V", "matrix(matrix)", [](C c) -> Value { return dense::compute_thin_svd(c.get_matrix(0))[2]; }},
       {"svd", "(matrix, vector, matrix)(matrix)", [](C c) {
          const std::vector<Matrix> svd = dense::compute_thin_svd(c.get_matrix(0));
          return Value::tuple({svd[0], convert_to_vector(svd[1]), svd[2]});
        }}}};
}

}  // namespace lockstep::stan
