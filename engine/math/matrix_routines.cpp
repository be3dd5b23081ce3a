// The Cholesky factorisation, triangular solves and products, with their reverse derivatives.
#include "math/matrix_routines.hpp"

#include <Eigen/Core>
#include <algorithm>
#include <typeinfo>

#include "linalg/cholesky.hpp"
#include "math/lane_matrix.hpp"
#include "math/special.hpp"

namespace lockstep::math {
namespace {

// A row-major array is its transpose to column-major Eigen, so L is seen as the upper factor U = L'.
using Matrix = Eigen::MatrixXd;
using View = Eigen::Map<const Matrix>;
using MutableView = Eigen::Map<Matrix>;

// In lanes, each algorithm halves its matrix down to single elements, so that nearly all the work is in products.

/// C -= A B, on and below the diagonal.
void subtract_lower_product(const LaneMatrix& c, const LaneMatrix& a, const LaneMatrix& b) {
  if (c.rows == 1) return add_product(c, -1, a, b);
  subtract_lower_product(c.top().left(), a.top(), b.left());
  add_product(c.bottom().left(), -1, a.bottom(), b.left());
  subtract_lower_product(c.bottom().right(), a.bottom(), b.right());
}

/// Replaces B by L^-1 B, or by L^-T B.
void solve_in_place(const LaneMatrix& lower, const LaneMatrix& b, bool is_transposed) {
  if (lower.rows == 1) return divide_row(b, lower(0, 0));
  const LaneMatrix corner = lower.bottom().left();
  if (is_transposed) {
    solve_in_place(lower.bottom().right(), b.bottom(), true);
    add_product(b.top(), -1, corner.transposed(), b.bottom());
    solve_in_place(lower.top().left(), b.top(), true);
  } else {
    solve_in_place(lower.top().left(), b.top(), false);
    add_product(b.bottom(), -1, corner, b.top());
    solve_in_place(lower.bottom().right(), b.bottom(), false);
  }
}

/// L11 = chol A11, L21 = A21 L11^-T, L22 = chol(A22 - L21 L21').
void factor_in_place(const LaneMatrix& a) {
  if (a.rows == 1) return replace_by_positive_root(a(0, 0));
  const LaneMatrix corner = a.bottom().left();
  factor_in_place(a.top().left());
  solve_in_place(a.top().left(), corner.transposed(), false);
  subtract_lower_product(a.bottom().right(), corner, corner.transposed());
  factor_in_place(a.bottom().right());
}

/// The reverse derivative of those steps: turns the adjoint of L into that of A. Both are 0 above the diagonal.
void pull_back_factor_in_place(const LaneMatrix& lower, const LaneMatrix& adjoint) {
  if (lower.rows == 1) {
    simd::Lanes doubled = lower(0, 0);
    for (double& x : doubled) x *= 2;
    return divide_row(adjoint, doubled);
  }
  const LaneMatrix corner = lower.bottom().left();
  const LaneMatrix corner_adjoint = adjoint.bottom().left();
  const LaneMatrix trailing_adjoint = adjoint.bottom().right();
  pull_back_factor_in_place(lower.bottom().right(), trailing_adjoint);
  add_product(corner_adjoint, -1, trailing_adjoint, corner);
  add_product(corner_adjoint, -1, trailing_adjoint.transposed(), corner);
  solve_in_place(lower.top().left(), corner_adjoint.transposed(), true);
  subtract_lower_product(adjoint.top().left(), corner_adjoint.transposed(), corner);
  pull_back_factor_in_place(lower.top().left(), adjoint.top().left());
}

class MatrixRoutine : public graph::Routine, public graph::LaneRoutine {
 public:
  const LaneRoutine* get_lane_routine() const final { return this; }
  std::size_t get_scratch_size() const final { return 0; }
};

class CholeskyRoutine final : public MatrixRoutine {
 public:
  explicit CholeskyRoutine(std::size_t n) : n_(static_cast<Eigen::Index>(n)) {}
  std::size_t get_output_count() const override { return n_ * n_; }
  double estimate_cost() const override { return static_cast<double>(n_ * n_) * (static_cast<double>(n_) / 3 + 8); }

  void evaluate(std::span<const double> inputs, std::span<double> outputs) const override {
    const linalg::Cholesky cholesky(View(inputs.data(), n_, n_).transpose());
    MutableView upper(outputs.data(), n_, n_);
    upper = cholesky.get_factor().transpose();
    if (!cholesky.is_positive_definite()) upper.setConstant(kNaN);
  }

  /// Murray (2016): with P the lower triangle of L' dL, its diagonal halved, dA = L^-T P L^-1, folded onto one
  /// triangle.
  void pull_back(std::span<const double> /*inputs*/, std::span<const double> outputs,
                 std::span<const double> output_adjoints, std::span<double> input_adjoints) const override {
    const Matrix upper = View(outputs.data(), n_, n_);
    const Matrix adjoint = View(output_adjoints.data(), n_, n_).transpose().triangularView<Eigen::Lower>();
    Matrix p = upper.triangularView<Eigen::Upper>() * adjoint;
    p.triangularView<Eigen::StrictlyUpper>().setZero();
    p.diagonal() *= 0.5;
    upper.triangularView<Eigen::Upper>().solveInPlace(p);
    p.transposeInPlace();
    upper.triangularView<Eigen::Upper>().solveInPlace(p);
    Matrix symmetrised = p + p.transpose();
    symmetrised.diagonal() *= 0.5;
    MutableView(input_adjoints.data(), n_, n_).triangularView<Eigen::Upper>() += symmetrised;
  }

  void evaluate(const simd::Lanes* inputs, simd::Lanes* outputs, simd::Lanes* /*scratch*/) const override {
    std::copy_n(inputs, n_ * n_, outputs);
    factor_in_place(LaneMatrix::row_major(outputs, n_, n_));
  }

  void pull_back(const simd::Lanes* /*inputs*/, const simd::Lanes* outputs, simd::Lanes* output_adjoints,
                 simd::Lanes* input_adjoints, simd::Lanes* /*scratch*/) const override {
    for (Eigen::Index i = 0; i < n_; ++i) std::copy_n(output_adjoints + i * n_, i + 1, input_adjoints + i * n_);
    pull_back_factor_in_place(LaneMatrix::row_major(outputs, n_, n_), LaneMatrix::row_major(input_adjoints, n_, n_));
  }

  bool is_equivalent_to(const Routine& other) const override { return typeid(other) == typeid(*this); }

 private:
  Eigen::Index n_;
};

/// Its inputs are L and then B.
class SolveRoutine final : public MatrixRoutine {
 public:
  SolveRoutine(std::size_t n, std::size_t column_count, bool is_transposed)
      : n_(static_cast<Eigen::Index>(n)),
        column_count_(static_cast<Eigen::Index>(column_count)),
        is_transposed_(is_transposed) {}
  std::size_t get_output_count() const override { return n_ * column_count_; }
  double estimate_cost() const override { return static_cast<double>(n_ * n_ * (column_count_ + 4)); }

  void evaluate(std::span<const double> inputs, std::span<double> outputs) const override {
    MutableView(outputs.data(), column_count_, n_) = solve(inputs, inputs.data() + n_ * n_, is_transposed_).transpose();
  }

  void pull_back(std::span<const double> inputs, std::span<const double> outputs,
                 std::span<const double> output_adjoints, std::span<double> input_adjoints) const override {
    const Matrix b_adjoint = solve(inputs, output_adjoints.data(), !is_transposed_);
    MutableView(input_adjoints.data() + n_ * n_, column_count_, n_) += b_adjoint.transpose();
    Matrix factor_adjoint = b_adjoint * View(outputs.data(), column_count_, n_);
    if (!is_transposed_) factor_adjoint.transposeInPlace();
    MutableView(input_adjoints.data(), n_, n_).triangularView<Eigen::Upper>() -= factor_adjoint;
  }

  void evaluate(const simd::Lanes* inputs, simd::Lanes* outputs, simd::Lanes* /*scratch*/) const override {
    std::copy_n(inputs + n_ * n_, n_ * column_count_, outputs);
    solve_in_place(LaneMatrix::row_major(inputs, n_, n_), LaneMatrix::row_major(outputs, n_, column_count_),
                   is_transposed_);
  }

  void pull_back(const simd::Lanes* inputs, const simd::Lanes* outputs, simd::Lanes* output_adjoints,
                 simd::Lanes* input_adjoints, simd::Lanes* /*scratch*/) const override {
    std::copy_n(output_adjoints, n_ * column_count_, input_adjoints + n_ * n_);
    const LaneMatrix b_adjoint = LaneMatrix::row_major(input_adjoints + n_ * n_, n_, column_count_);
    const LaneMatrix x = LaneMatrix::row_major(outputs, n_, column_count_);
    solve_in_place(LaneMatrix::row_major(inputs, n_, n_), b_adjoint, !is_transposed_);
    subtract_lower_product(LaneMatrix::row_major(input_adjoints, n_, n_), is_transposed_ ? x : b_adjoint,
                           (is_transposed_ ? b_adjoint : x).transposed());
  }

  bool is_equivalent_to(const Routine& other) const override {
    const auto* typed_other = dynamic_cast<const SolveRoutine*>(&other);
    return typed_other != nullptr && typed_other->n_ == n_ && typed_other->is_transposed_ == is_transposed_;
  }

 private:
  Matrix solve(std::span<const double> inputs, const double* right_side, bool is_transposed) const {
    const View upper(inputs.data(), n_, n_);
    Matrix x = View(right_side, column_count_, n_).transpose();
    if (is_transposed) {
      upper.triangularView<Eigen::Upper>().solveInPlace(x);
    } else {
      upper.transpose().triangularView<Eigen::Lower>().solveInPlace(x);
    }
    return x;
  }

  Eigen::Index n_;
  Eigen::Index column_count_;
  bool is_transposed_;
};

/// Its inputs are A and then B. Eigen sees the transposes, so it computes B' A'.
class ProductRoutine final : public MatrixRoutine {
 public:
  ProductRoutine(Eigen::Index row_count, Eigen::Index inner_count, Eigen::Index column_count)
      : row_count_(row_count), inner_count_(inner_count), column_count_(column_count) {}
  std::size_t get_output_count() const override { return row_count_ * column_count_; }
  double estimate_cost() const override { return static_cast<double>(row_count_ * inner_count_ * (column_count_ + 4)); }

  void evaluate(std::span<const double> inputs, std::span<double> outputs) const override {
    MutableView(outputs.data(), column_count_, row_count_) = multiply_dense(get_b(inputs), get_a(inputs));
  }

  void pull_back(std::span<const double> inputs, std::span<const double> /*outputs*/,
                 std::span<const double> output_adjoints, std::span<double> input_adjoints) const override {
    const View product_adjoint(output_adjoints.data(), column_count_, row_count_);
    MutableView(input_adjoints.data(), inner_count_, row_count_) +=
        multiply_dense(get_b(inputs).transpose(), product_adjoint);
    MutableView(input_adjoints.data() + row_count_ * inner_count_, column_count_, inner_count_) +=
        multiply_dense(product_adjoint, get_a(inputs).transpose());
  }

  void evaluate(const simd::Lanes* inputs, simd::Lanes* outputs, simd::Lanes* /*scratch*/) const override {
    std::fill_n(outputs, get_output_count(), simd::Lanes{});
    add_product(LaneMatrix::row_major(outputs, row_count_, column_count_), 1, get_a(inputs), get_b(inputs));
  }

  void pull_back(const simd::Lanes* inputs, const simd::Lanes* /*outputs*/, simd::Lanes* output_adjoints,
                 simd::Lanes* input_adjoints, simd::Lanes* /*scratch*/) const override {
    const LaneMatrix product_adjoint = LaneMatrix::row_major(output_adjoints, row_count_, column_count_);
    add_product(get_a(input_adjoints), 1, product_adjoint, get_b(inputs).transposed());
    add_product(get_b(input_adjoints), 1, get_a(inputs).transposed(), product_adjoint);
  }

  bool is_equivalent_to(const Routine& other) const override {
    const auto* typed_other = dynamic_cast<const ProductRoutine*>(&other);
    return typed_other != nullptr && typed_other->row_count_ == row_count_ && typed_other->inner_count_ == inner_count_;
  }

 private:
  static Matrix multiply_dense(const Matrix& left, const Matrix& right) { return left * right; }
  View get_a(std::span<const double> operands) const { return {operands.data(), inner_count_, row_count_}; }
  View get_b(std::span<const double> operands) const {
    return {operands.data() + row_count_ * inner_count_, column_count_, inner_count_};
  }
  LaneMatrix get_a(const simd::Lanes* operands) const {
    return LaneMatrix::row_major(operands, row_count_, inner_count_);
  }
  LaneMatrix get_b(const simd::Lanes* operands) const {
    return LaneMatrix::row_major(operands + row_count_ * inner_count_, inner_count_, column_count_);
  }

  Eigen::Index row_count_;
  Eigen::Index inner_count_;
  Eigen::Index column_count_;
};

}  // namespace

std::shared_ptr<const graph::Routine> make_cholesky_routine(std::size_t n) {
  return std::make_shared<CholeskyRoutine>(n);
}

std::shared_ptr<const graph::Routine> make_solve_routine(std::size_t n, std::size_t column_count, bool is_transposed) {
  return std::make_shared<SolveRoutine>(n, column_count, is_transposed);
}

std::shared_ptr<const graph::Routine> make_product_routine(std::size_t row_count, std::size_t inner_count,
                                                           std::size_t column_count) {
  return std::make_shared<ProductRoutine>(row_count, inner_count, column_count);
}

}  // namespace lockstep::math
