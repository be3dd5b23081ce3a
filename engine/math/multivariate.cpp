// Families of real vectors and matrices. Each works on Cholesky factors, which it is given or computes.
#include <algorithm>

#include "math/deviance.hpp"
#include "math/family_call.hpp"
#include "math/linear_algebra.hpp"

namespace lockstep::math {
namespace {

using Reals = std::vector<Real>;

/// Whether a family takes full matrices or their Cholesky factors.
enum class MatrixForm : std::uint8_t { kFull, kFactor };

template <MatrixForm kForm>
Reals get_factor(FamilyCall& c, const char* operand_name, const Operand& matrix, std::size_t n) {
  return kForm == MatrixForm::kFull ? c.compute_cholesky_factor(operand_name, matrix, n)
                                    : c.get_cholesky_factor(operand_name, matrix, n);
}

template <MatrixForm kForm>
Reals convert_to_form(const Reals& lower, std::size_t n) {
  return kForm == MatrixForm::kFull ? multiply_by_own_transpose(lower, n) : lower;
}

double to_double(std::size_t n) { return static_cast<double>(n); }

Reals compute_residuals(const FamilyCall& c, const Operand& location) {
  c.require_size("variate", c.get_variate().elements().size(), location.elements().size());
  Reals result(c.get_variate().elements().begin(), c.get_variate().elements().end());
  for (std::size_t i = 0; i < result.size(); ++i) result[i] -= location.elements()[i];
  return result;
}

/// location + scale L z, for standard normal z.
Reals draw_correlated(FamilyCall& c, const Operand& location, const Reals& lower, Real scale) {
  Reals z(location.elements().size());
  for (Real& element : z) element = scale * c.draw_normal();
  Reals result = multiply(lower, z.size(), z);
  for (std::size_t i = 0; i < z.size(); ++i) result[i] += location.elements()[i];
  return result;
}

Real compute_multi_normal_density(const Reals& lower, std::span<const Real> residual, Real precision = 1) {
  const std::size_t n = residual.size();
  const Real distance = sum_of_squares(solve_lower(lower, n, residual));
  return -0.5 * (precision * distance + log_determinant_of_factor(lower, n)) +
         to_double(n) * (0.5 * log(precision) - kLogSqrt2Pi);
}

constexpr OperandSpec kVectorVariate{"variate", Domain::kAny, Form::kVector};
constexpr OperandSpec kMatrixVariate{"variate", Domain::kAny, Form::kMatrix};
constexpr OperandSpec kLocationVector = make_finite_spec("location", Form::kVector);
constexpr OperandSpec kScaleMatrix{"scale matrix", Domain::kAny, Form::kMatrix};

/// For a family whose last two arguments are the location and the scale matrix, from argument `i`.
template <MatrixForm kForm>
Reals get_scale_factor(FamilyCall& c, std::size_t i) {
  return get_factor<kForm>(c, "scale matrix", c.get_argument(i + 1), c.get_argument(i).elements().size());
}

template <MatrixForm kForm>
Family make_multi_normal_family(std::string_view name) {
  return {.name = name,
          .variate = kVectorVariate,
          .arguments = {kLocationVector, kScaleMatrix},
          .log_density =
              [](FamilyCall& c) {
                return compute_multi_normal_density(get_scale_factor<kForm>(c, 0),
                                                    compute_residuals(c, c.get_argument(0)));
              },
          .random_array =
              [](FamilyCall& c) { return draw_correlated(c, c.get_argument(0), get_scale_factor<kForm>(c, 0), 1); }};
}

Real compute_precision_normal_density(FamilyCall& c) {
  const Reals residual = compute_residuals(c, c.get_argument(0));
  const std::size_t n = residual.size();
  const Reals lower = c.compute_cholesky_factor("precision matrix", c.get_argument(1), n);
  const Real distance = dot(residual, multiply(c.get_argument(1).elements(), n, residual));
  return 0.5 * (log_determinant_of_factor(lower, n) - distance) - to_double(n) * kLogSqrt2Pi;
}

Reals draw_precision_normal(FamilyCall& c) {
  Reals z(c.get_argument(0).elements().size());
  for (Real& element : z) element = c.draw_normal();
  z = solve_lower_transposed(c.compute_cholesky_factor("precision matrix", c.get_argument(1), z.size()), z.size(), z);
  for (std::size_t i = 0; i < z.size(); ++i) z[i] += c.get_argument(0).elements()[i];
  return z;
}

template <MatrixForm kForm>
Family make_multi_student_t_family(std::string_view name) {
  return {.name = name,
          .variate = kVectorVariate,
          .arguments = {make_positive_spec("degrees of freedom"), kLocationVector, kScaleMatrix},
          .log_density =
              [](FamilyCall& c) {
                const Reals lower = get_scale_factor<kForm>(c, 1);
                const std::size_t n = c.get_argument(1).elements().size();
                const Real nu = c[0];
                const double half_dimension = 0.5 * to_double(n);
                const Real distance = sum_of_squares(solve_lower(lower, n, compute_residuals(c, c.get_argument(1))));
                return log_rising_factorial(0.5 * nu, half_dimension) - half_dimension * (log(nu) + kLogPi) -
                       0.5 * log_determinant_of_factor(lower, n) -
                       (nu + to_double(n)) / (nu + 1) * student_t_kernel(sqrt(distance), 1, nu);
              },
          .random_array =
              [](FamilyCall& c) {
                return draw_correlated(c, c.get_argument(1), get_scale_factor<kForm>(c, 1),
                                       sqrt(0.5 * c[0] / c.draw_gamma(0.5 * c[0])));
              }};
}

/// Each row of the variate is normal, with the kernel matrix divided by the row's precision as its covariance.
template <MatrixForm kForm>
Family make_gaussian_process_family(std::string_view name) {
  return {.name = name,
          .variate = kMatrixVariate,
          .arguments = {kScaleMatrix, {"precision", Domain::kPositive, Form::kVector}},
          .log_density = [](FamilyCall& c) {
            const std::size_t n = c.get_argument(0).rows();
            const auto precisions = c.get_argument(1).elements();
            c.require_size("variate", c.get_variate().rows(), precisions.size());
            c.require_size("variate", c.get_variate().elements().size(), precisions.size() * n);
            const Reals lower = get_factor<kForm>(c, "scale matrix", c.get_argument(0), n);
            Real total = 0;
            for (std::size_t k = 0; k < precisions.size(); ++k) {
              total += compute_multi_normal_density(lower, c.get_variate().elements().subspan(k * n, n), precisions[k]);
            }
            return total;
          }};
}

/// log |d(L L') / dL| for a correlation matrix, whose diagonal is not free.
Real compute_correlation_log_jacobian(const Reals& lower, std::size_t n) {
  Real total = 0;
  for (std::size_t i = 1; i + 1 < n; ++i) total += to_double(n - 1 - i) * log(lower[i * n + i]);
  return total;
}

/// The log determinant of a correlation matrix, to a small relative error also near the identity, where the diagonal of
/// its factor rounds to 1.
Real log_determinant_of_correlation(const Reals& lower, std::size_t n) {
  constexpr double kRoundingError = 1e-15;
  constexpr double kMaxExplainedVariance = 0.1;  // Above it the logarithm of the diagonal is accurate.
  Real total = 0;
  for (std::size_t i = 1; i < n; ++i) {
    const Real diagonal = lower[i * n + i];
    const Real explained = sum_of_squares(std::span(lower).subspan(i * n, i));
    const Real is_near_identity =
        explained < kMaxExplainedVariance && abs(explained + square(diagonal) - 1) < kRoundingError * to_double(n);
    total += select(is_near_identity, log1m(explained), 2 * log(diagonal));
  }
  return total;
}

/// Lewandowski, Kurowicka and Joe (2009).
Real compute_lkj_density(const FamilyCall& c, const Reals& lower, std::size_t n, Real eta) {
  const Real log_determinant =
      c.is_moderate(eta) ? log_determinant_of_factor(lower, n) : log_determinant_of_correlation(lower, n);
  Real total = is_known_true(eta == 1) ? 0 : (eta - 1) * log_determinant;
  for (std::size_t k = 1; k < n; ++k) {
    total += log_rising_factorial(eta + 0.5 * to_double(n - 1 - k), 0.5 * to_double(k)) - 0.5 * to_double(k) * kLogPi;
  }
  return total;
}

template <MatrixForm kForm>
Family make_lkj_family(std::string_view name) {
  return {.name = name,
          .variate = kMatrixVariate,
          .arguments = {make_positive_spec("shape")},
          .log_density =
              [](FamilyCall& c) {
                const std::size_t n = c.get_variate().rows();
                const Reals lower = get_factor<kForm>(c, "variate", c.get_variate(), n);
                if (kForm == MatrixForm::kFactor)
                  return compute_lkj_density(c, lower, n, c[0]) + compute_correlation_log_jacobian(lower, n);
                for (std::size_t i = 0; i < n; ++i) {
                  const Real diagonal = c.get_variate().elements()[i * n + i];
                  c.require(abs(diagonal - 1) <= kConstraintTolerance, "diagonal of the variate", diagonal, "1");
                }
                return compute_lkj_density(c, lower, n, c[0]);
              },
          .random_array =
              [](FamilyCall& c) {
                // The partial correlations of a C-vine are independent betas.
                const std::size_t n = c.get_loop_count(c[1], "the size");
                Reals lower(n * n);
                for (std::size_t i = 0; i < n; ++i) {
                  Real remaining_norm = 1;
                  for (std::size_t j = 0; j < i; ++j) {
                    const Real shape = c[0] + 0.5 * to_double(n - 2 - j);
                    const Real b = c.draw_beta(shape, shape);
                    lower[i * n + j] = remaining_norm * (2 * b - 1);
                    remaining_norm *= 2 * sqrt(b * (1 - b));
                  }
                  lower[i * n + i] = remaining_norm;
                }
                return convert_to_form<kForm>(lower, n);
              },
          .random_size = [](const Operand& variate) { return sqrt(Real(to_double(variate.elements().size()))); }};
}

/// Lognormal standard deviations and LKJ correlations, with no Jacobian, as in Stan.
Real compute_lkj_covariance_density(FamilyCall& c) {
  const std::size_t n = c.get_variate().rows();
  c.require_size("location", c.get_argument(0).elements().size(), n);
  c.require_size("scale", c.get_argument(1).elements().size(), n);
  Reals lower = c.compute_cholesky_factor("variate", c.get_variate(), n);
  Real total = 0;
  for (std::size_t i = 0; i < n; ++i) {
    const Real standard_deviation = sqrt(c.get_variate().elements()[i * n + i]);
    const Real scale = c.get_argument(1).elements()[i];
    total -= 0.5 * square((log(standard_deviation) - c.get_argument(0).elements()[i]) / scale) + log(scale) +
             log(standard_deviation) + kLogSqrt2Pi;
    for (std::size_t j = 0; j <= i; ++j) lower[i * n + j] /= standard_deviation;
  }
  return total + compute_lkj_density(c, lower, n, c[2]);
}

template <MatrixForm kForm>
Reals get_wishart_scale_factor(FamilyCall& c) {
  const std::size_t n = c.get_argument(1).rows();
  c.require(c[0] > to_double(n) - 1, "degrees of freedom", c[0], "above the dimension minus 1");
  return get_factor<kForm>(c, "scale matrix", c.get_argument(1), n);
}

template <MatrixForm kForm, bool kIsInverse>
Real compute_wishart_density(FamilyCall& c) {
  const std::size_t n = c.get_argument(1).rows();
  const Reals scale = get_wishart_scale_factor<kForm>(c);
  const Reals variate = get_factor<kForm>(c, "variate", c.get_variate(), n);
  const Reals& numerator = kIsInverse ? scale : variate;
  const Reals& denominator = kIsInverse ? variate : scale;
  // The elements of this quotient are independent: normal below the diagonal, and the roots of gamma variates on it.
  const Reals bartlett = solve_lower(denominator, n, numerator);
  Real total = -0.5 * to_double(n + 1) * log_determinant_of_factor(variate, n) - to_double(n * (n - 1)) / 4 * kLogPi;
  for (std::size_t i = 0; i < n; ++i) {
    const Real log_mean = 2 * (log(numerator[i * n + i]) - log(denominator[i * n + i])) - kLog2;
    total += log_gamma_kernel(0.5 * (c[0] - to_double(i)), 0.5 * square(bartlett[i * n + i]), log_mean);
    if (i > 0) total += 0.5 * (to_double(i) * log_mean - sum_of_squares(std::span(bartlett).subspan(i * n, i)));
    if (kForm == MatrixForm::kFactor) total += kLog2 + to_double(n - i) * log(variate[i * n + i]);
  }
  return total;
}

/// Bartlett's decomposition. For the inverse the order of its diagonal is reversed, so that the factor stays lower.
template <MatrixForm kForm, bool kIsInverse>
Reals draw_wishart(FamilyCall& c) {
  const std::size_t n = c.get_argument(1).rows();
  const Reals scale = get_wishart_scale_factor<kForm>(c);
  Reals bartlett(n * n);
  Reals identity(n * n);
  for (std::size_t i = 0; i < n; ++i) {
    for (std::size_t j = 0; j < i; ++j) bartlett[i * n + j] = c.draw_normal();
    bartlett[i * n + i] = sqrt(2 * c.draw_gamma(0.5 * (c[0] - to_double(kIsInverse ? n - 1 - i : i))));
    identity[i * n + i] = 1;
  }
  if (kIsInverse) bartlett = solve_lower(bartlett, n, identity);
  Reals lower(n * n);
  for (std::size_t i = 0; i < n; ++i) {
    for (std::size_t j = 0; j <= i; ++j) {
      for (std::size_t k = j; k <= i; ++k) lower[i * n + j] += scale[i * n + k] * bartlett[k * n + j];
    }
  }
  return convert_to_form<kForm>(lower, n);
}

template <MatrixForm kForm, bool kIsInverse>
Family make_wishart_family(std::string_view name) {
  return {.name = name,
          .variate = kMatrixVariate,
          .arguments = {make_finite_spec("degrees of freedom"), kScaleMatrix},
          .log_density = compute_wishart_density<kForm, kIsInverse>,
          .random_array = draw_wishart<kForm, kIsInverse>};
}

}  // namespace

std::vector<Family> make_multivariate_families() {
  return {
      make_multi_normal_family<MatrixForm::kFull>("multi_normal"),
      make_multi_normal_family<MatrixForm::kFactor>("multi_normal_cholesky"),
      {.name = "multi_normal_prec",
       .variate = kVectorVariate,
       .arguments = {kLocationVector, {"precision matrix", Domain::kAny, Form::kMatrix}},
       .log_density = compute_precision_normal_density,
       .random_array = draw_precision_normal},
      make_multi_student_t_family<MatrixForm::kFull>("multi_student_t"),
      make_multi_student_t_family<MatrixForm::kFactor>("multi_student_t_cholesky"),
      make_gaussian_process_family<MatrixForm::kFull>("multi_gp"),
      make_gaussian_process_family<MatrixForm::kFactor>("multi_gp_cholesky"),
      make_lkj_family<MatrixForm::kFull>("lkj_corr"),
      make_lkj_family<MatrixForm::kFactor>("lkj_corr_cholesky"),
      {.name = "lkj_cov",
       .variate = kMatrixVariate,
       .arguments = {kLocationVector, {"scale", Domain::kPositive, Form::kVector}, make_positive_spec("shape")},
       .log_density = compute_lkj_covariance_density},
      make_wishart_family<MatrixForm::kFull, false>("wishart"),
      make_wishart_family<MatrixForm::kFactor, false>("wishart_cholesky"),
      make_wishart_family<MatrixForm::kFull, true>("inv_wishart"),
      make_wishart_family<MatrixForm::kFactor, true>("inv_wishart_cholesky"),
  };
}

}  // namespace lockstep::math
