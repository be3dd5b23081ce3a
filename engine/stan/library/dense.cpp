// Dense linear algebra as single nodes that run on Eigen, each with its rule for reverse differentiation (Giles 2008,
// "Collected matrix derivative results"; Townsend 2016, "Differentiating the singular value decomposition").
#include <Eigen/LU>
#include <Eigen/SVD>
#include <limits>
#include <unsupported/Eigen/MatrixFunctions>

#include "graph/function.hpp"
#include "linalg/eigensystem.hpp"
#include "stan/library/algebra.hpp"

namespace lockstep::stan::dense {
namespace {

using Dense = Eigen::MatrixXd;
using DenseList = std::vector<Dense>;
using Sizes = std::vector<std::pair<std::size_t, std::size_t>>;

struct Operation {
  DenseList (*forward)(const DenseList& inputs);
  /// The adjoints of the inputs.
  DenseList (*reverse)(const DenseList& inputs, const DenseList& outputs, const DenseList& adjoint);
  /// Arithmetic operations, in units of the first input's elements times the first output's columns.
  double cost;
};

class DenseRoutine final : public graph::Routine {
 public:
  DenseRoutine(const Operation& operation, Sizes inputs, Sizes outputs)
      : operation_(operation), inputs_(std::move(inputs)), outputs_(std::move(outputs)) {}

  std::size_t get_output_count() const override {
    std::size_t count = 0;
    for (const auto& [rows, cols] : outputs_) count += rows * cols;
    return count;
  }

  double estimate_cost() const override {
    const auto [rows, cols] = inputs_[0];
    return operation_.cost * static_cast<double>(rows * cols * std::max(std::min(rows, cols), outputs_[0].second));
  }

  void evaluate(std::span<const double> inputs, std::span<double> outputs) const override {
    std::fill(outputs.begin(), outputs.end(), are_finite(inputs) ? 0 : kNotANumber);
    if (are_finite(inputs)) add_flattened(operation_.forward(unflatten(inputs, inputs_)), outputs);
  }

  void pull_back(std::span<const double> inputs, std::span<const double> outputs,
                 std::span<const double> output_adjoints, std::span<double> input_adjoints) const override {
    if (!are_finite(inputs) || !are_finite(output_adjoints))
      return std::fill(input_adjoints.begin(), input_adjoints.end(), kNotANumber);
    add_flattened(operation_.reverse(unflatten(inputs, inputs_), unflatten(outputs, outputs_),
                                     unflatten(output_adjoints, outputs_)),
                  input_adjoints);
  }

  bool is_equivalent_to(const Routine& other) const override {
    const auto* typed_other = dynamic_cast<const DenseRoutine*>(&other);
    return typed_other != nullptr && typed_other->operation_.forward == operation_.forward &&
           typed_other->inputs_ == inputs_;
  }

 private:
  static bool are_finite(std::span<const double> values) {
    return std::all_of(values.begin(), values.end(), [](double x) { return std::isfinite(x); });
  }

  static DenseList unflatten(std::span<const double> flat, const Sizes& sizes) {
    DenseList matrices;
    const double* next = flat.data();
    for (const auto& [rows, cols] : sizes) {
      Dense& m = matrices.emplace_back(rows, cols);
      for (Eigen::Index i = 0; i < m.rows(); ++i) {
        for (Eigen::Index j = 0; j < m.cols(); ++j) m(i, j) = *next++;
      }
    }
    return matrices;
  }

  static void add_flattened(const DenseList& matrices, std::span<double> flat) {
    double* next = flat.data();
    for (const Dense& m : matrices) {
      for (Eigen::Index i = 0; i < m.rows(); ++i) {
        for (Eigen::Index j = 0; j < m.cols(); ++j) *next++ += m(i, j);
      }
    }
  }

  Operation operation_;
  Sizes inputs_;
  Sizes outputs_;
};

std::vector<Matrix> call_operation(const Operation& operation, const std::vector<Matrix>& inputs,
                                   const Sizes& outputs) {
  Sizes sizes;
  std::vector<Real> flat;
  for (const Matrix& m : inputs) {
    sizes.emplace_back(m.rows(), m.cols());
    flat.insert(flat.end(), m.elements().begin(), m.elements().end());
  }
  std::vector<Matrix> results;
  for (const auto& [rows, cols] : outputs) results.emplace_back(rows, cols);
  if (inputs[0].elements().empty()) return results;

  flat = graph::call_routine(std::make_shared<DenseRoutine>(operation, sizes, outputs), flat);
  const Real* next = flat.data();
  for (Matrix& m : results) m = Matrix::generate(m.rows(), m.cols(), [&](std::size_t, std::size_t) { return *next++; });
  return results;
}

// Plain functions, so that Eigen's products are instantiated once.
Dense multiply_dense(const Dense& a, const Dense& b) { return a * b; }
Dense transpose(const Dense& a) { return a.transpose(); }
Dense solve_dense(const Dense& a, const Dense& b) { return Eigen::PartialPivLU<Dense>(a).solve(b); }
Dense exponentiate(const Dense& a) { return a.exp(); }

/// m(i, j) / (w(j) - w(i)), and 0 where m is, and on the diagonal.
Dense divide_by_gaps(Dense m, const Dense& w) {
  for (Eigen::Index j = 0; j < m.cols(); ++j) {
    for (Eigen::Index i = 0; i < m.rows(); ++i) m(i, j) = i == j || m(i, j) == 0 ? 0 : m(i, j) / (w(j) - w(i));
  }
  return m;
}

DenseList pull_back_svd(const DenseList& /*inputs*/, const DenseList& outputs, const DenseList& adjoint) {
  const Dense& u = outputs[0];
  const Dense& v = outputs[2];
  const Dense squares = outputs[1].cwiseAbs2();
  const Dense s = outputs[1].col(0).asDiagonal();
  const Dense s_inverse = (outputs[1].array() == 0).select(0, outputs[1].cwiseInverse()).col(0).asDiagonal();
  const Dense u_projection = multiply_dense(transpose(u), adjoint[0]);
  const Dense v_projection = multiply_dense(transpose(v), adjoint[2]);
  Dense core = multiply_dense(divide_by_gaps(u_projection - transpose(u_projection), squares), s) +
               multiply_dense(s, divide_by_gaps(v_projection - transpose(v_projection), squares));
  core.diagonal() += adjoint[1].col(0);
  const Dense left = multiply_dense(u, core) + multiply_dense(adjoint[0] - multiply_dense(u, u_projection), s_inverse);
  return {multiply_dense(left, transpose(v)) +
          multiply_dense(multiply_dense(u, s_inverse), transpose(adjoint[2] - multiply_dense(v, v_projection)))};
}

}  // namespace

Matrix solve(const Matrix& a, const Matrix& b) {
  const Operation operation{
      [](const DenseList& inputs) -> DenseList { return {solve_dense(inputs[0], inputs[1])}; },
      [](const DenseList& inputs, const DenseList& outputs, const DenseList& adjoint) -> DenseList {
        const Dense b_adjoint = solve_dense(transpose(inputs[0]), adjoint[0]);
        return {-multiply_dense(b_adjoint, transpose(outputs[0])), b_adjoint};
      },
      2};
  return call_operation(operation, {a, b}, {{b.rows(), b.cols()}})[0];
}

Determinant determinant(const Matrix& a) {
  const Operation operation{
      [](const DenseList& inputs) -> DenseList {
        const Eigen::PartialPivLU<Dense> lu(inputs[0]);
        Dense result(1, 2);
        result << static_cast<double>(lu.permutationP().determinant()), 0;
        for (const double pivot : lu.matrixLU().diagonal()) {
          result(0) *= pivot < 0 ? -1 : 1;
          result(1) += std::log(std::abs(pivot));
        }
        return {result};
      },
      [](const DenseList& inputs, const DenseList&, const DenseList& adjoint) -> DenseList {
        return {solve_dense(transpose(inputs[0]), adjoint[0](1) * Dense::Identity(inputs[0].rows(), inputs[0].rows()))};
      },
      1};
  const Matrix result = call_operation(operation, {a}, {{1, 2}})[0];
  return {result(0, 0), result(0, 1)};
}

Matrix exponential(const Matrix& a) {
  // The derivative of exp at A' in the direction G is the upper right block of exp [A' G; 0 A'].
  const Operation operation{[](const DenseList& inputs) -> DenseList { return {exponentiate(inputs[0])}; },
                            [](const DenseList& inputs, const DenseList&, const DenseList& adjoint) -> DenseList {
                              const Eigen::Index n = inputs[0].rows();
                              const double scale =
                                  std::max(adjoint[0].cwiseAbs().maxCoeff(), std::numeric_limits<double>::min());
                              Dense block = Dense::Zero(2 * n, 2 * n);
                              block.topLeftCorner(n, n) = block.bottomRightCorner(n, n) = transpose(inputs[0]);
                              block.topRightCorner(n, n) = adjoint[0] / scale;
                              return {scale * exponentiate(block).topRightCorner(n, n)};
                            },
                            20};
  return call_operation(operation, {a}, {{a.rows(), a.rows()}})[0];
}

std::vector<Matrix> compute_symmetric_eigensystem(const Matrix& a) {
  const Operation operation{[](const DenseList& inputs) -> DenseList {
                              const linalg::Eigensystem system = linalg::decompose_symmetric(inputs[0]);
                              return {system.vectors, system.values};
                            },
                            [](const DenseList&, const DenseList& outputs, const DenseList& adjoint) -> DenseList {
                              Dense core =
                                  divide_by_gaps(multiply_dense(transpose(outputs[0]), adjoint[0]), outputs[1]);
                              core.diagonal() = adjoint[1].col(0);
                              return {multiply_dense(multiply_dense(outputs[0], core), transpose(outputs[0]))};
                            },
                            10};
  return call_operation(operation, {a}, {{a.rows(), a.rows()}, {a.rows(), 1}});
}

std::vector<Matrix> compute_thin_svd(const Matrix& a) {
  const Operation operation{[](const DenseList& inputs) -> DenseList {
                              const Eigen::JacobiSVD<Dense> svd(inputs[0], Eigen::ComputeThinU | Eigen::ComputeThinV);
                              return {svd.matrixU(), svd.singularValues(), svd.matrixV()};
                            },
                            pull_back_svd, 30};
  const std::size_t k = std::min(a.rows(), a.cols());
  return call_operation(operation, {a}, {{a.rows(), k}, {k, 1}, {a.cols(), k}});
}

}  // namespace lockstep::stan::dense
