// The covariance functions of Gaussian processes. Each takes one or two sets of points, and then its parameters.
#include <lockstep/functions.hpp>
#include <numbers>

#include "stan/library/builtin.hpp"

namespace lockstep::stan {
namespace {

using Point = std::span<const Real>;

std::size_t get_first_parameter_index(const BuiltinCall& call) { return call[1].is_scalar() ? 1 : 2; }

template <class Kernel>
Value make_covariance(const BuiltinCall& call, Kernel kernel) {
  for (const Value& points : call.get_arguments().first(get_first_parameter_index(call))) {
    call.require_in(math::Domain::kAny, "coordinate of a point", points.elements());
  }
  const Matrix left = call.get_matrix(0);
  if (get_first_parameter_index(call) == 2) {
    const Matrix right = call.get_matrix(1);
    if (left.rows() > 0 && right.rows() > 0) call.check_equal_sizes(left.cols(), right.cols());
    return Matrix::generate(left.rows(), right.rows(),
                            [&](std::size_t i, std::size_t j) { return kernel(left.row(i), right.row(j)); });
  }
  Matrix m(left.rows(), left.rows());
  for (std::size_t i = 0; i < m.rows(); ++i) {
    for (std::size_t j = 0; j <= i; ++j) m.at(i, j) = m.at(j, i) = kernel(left.row(i), left.row(j));
  }
  return m;
}

/// The root, with the derivative 0 where two points coincide.
Real take_safe_root(Real squared) { return select(squared <= 0, 0, sqrt(squared)); }

/// The squared distance of two points, as `unscaled` times the square of `scale`, so that the data fold into one
/// constant.
struct Separation {
  Real unscaled;
  Real scale;

  Real squared() const { return unscaled * square(scale); }
  Real distance() const { return take_safe_root(unscaled) * scale; }
};

/// sigma^2 times the correlation at the distance in units of the length scales.
template <class Correlation>
Value make_stationary_covariance(const BuiltinCall& call, Correlation correlation) {
  const std::size_t first = get_first_parameter_index(call);
  for (const Value& parameter : call.get_arguments().subspan(first)) {
    call.require_in(math::Domain::kPositive, "magnitude or scale", parameter.elements());
  }
  const Real variance = square(call.get_real(first));
  const Value& lengths = call[first + 1];
  if (!lengths.is_scalar()) call.check_equal_sizes(call.get_matrix(0).cols(), lengths.size());
  const Real scale = lengths.is_scalar() ? 1 / lengths.scalar() : 1;
  return make_covariance(call, [&](Point a, Point b) {
    if (a.data() == b.data()) return variance;
    Real squared_distance = 0;
    for (std::size_t d = 0; d < a.size(); ++d) {
      squared_distance += square(a[d] - b[d]) * (lengths.is_scalar() ? 1 : 1 / square(lengths.elements()[d]));
    }
    return variance * correlation(Separation{squared_distance, scale});
  });
}

Value make_periodic_covariance(const BuiltinCall& call) {
  const Real frequency = std::numbers::pi / call.get_arguments().back().scalar();
  return make_stationary_covariance(call, [&](Separation s) {
    return exp(-2 * square(s.scale) * square(sin(take_safe_root(s.unscaled) * frequency)));
  });
}

std::string make_kernel_signatures(std::string_view parameters, bool has_scale_per_dimension) {
  std::string signatures;
  for (const char* points : {"real[]", "real[], real[]", "vector[]", "vector[], vector[]"}) {
    signatures.append(signatures.empty() ? "matrix(" : "; matrix(")
        .append(points)
        .append(", ")
        .append(parameters)
        .append(")");
  }
  return has_scale_per_dimension
             ? signatures + "; matrix(vector[], real, real[]); matrix(vector[], vector[], real, real[])"
             : signatures;
}

}  // namespace

FunctionGroup make_covariance_functions() {
  using C = const BuiltinCall&;
  const std::string common_signatures = make_kernel_signatures("real, real", true);
  return {"Gaussian process covariances",
          {{"gp_exp_quad_cov", common_signatures,
            [](C c) {
              return make_stationary_covariance(
                  c, [](Separation s) { return exp(s.unscaled * (-0.5 * square(s.scale))); });
            }},
           {"gp_exponential_cov", common_signatures,
            [](C c) { return make_stationary_covariance(c, [](Separation s) { return exp(-s.distance()); }); }},
           {"gp_matern32_cov", common_signatures,
            [](C c) {
              return make_stationary_covariance(c, [](Separation s) {
                const Real r = std::numbers::sqrt3 * s.distance();
                return (1 + r) * exp(-r);
              });
            }},
           {"gp_matern52_cov", common_signatures,
            [](C c) {
              return make_stationary_covariance(c, [](Separation s) {
                const Real r = sqrt(Real(5)) * s.distance();
                return (1 + r + 5.0 / 3 * s.squared()) * exp(-r);
              });
            }},
           {"gp_periodic_cov", make_kernel_signatures("real, real, real", false), make_periodic_covariance},
           {"gp_dot_prod_cov", make_kernel_signatures("real", false), [](C c) {
              const Real sigma = c.get_arguments().back().scalar();
              c.require(sigma >= 0, "sigma must be at least 0");
              return make_covariance(c, [&](Point a, Point b) { return square(sigma) + dot(a, b); });
            }}}};
}

}  // namespace lockstep::stan
