// Bounds on each element, and structures repeated over an array.
#include "math/constraints.hpp"

#include <fmt/core.h>

#include <cmath>

#include "graph/function.hpp"
#include "math/family_call.hpp"
#include "math/structures.hpp"

namespace lockstep::math {
namespace {

using Kind = Constraint::Kind;

/// tanh(u / 2) to a relative 2e-14, at half the cost of `tanh`.
Real expand_tanh_of_half(Real u, Real /*unused*/, Real /*unused*/) {
  constexpr double kSaturation = 40;      // Beyond it the result rounds to 1.
  constexpr double kSeriesLimit = 0.015;  // Below it e - 1 cancels, and three terms of the series are exact.
  const Real e = exp(min(kSaturation, u));
  const Real series = u * (0.5 + square(u) * (-1. / 24 + square(u) * (1. / 240)));
  return select(square(u) < kSeriesLimit * kSeriesLimit, series, (e - 1) / (e + 1));
}

constexpr graph::Function kTanhOfHalf{"tanh_of_half", [](double u, double, double) { return std::tanh(u / 2); },
                                      [](int, Real, Real, Real, Real y) { return 0.5 * (1 - square(y)); },
                                      expand_tanh_of_half};

/// log(inv_logit(u) inv_logit(-u)) from u and t = tanh(u / 2), which saves an exponential. As t is a function of u,
/// the whole derivative is given to u.
Real expand_log_logistic_derivative(Real u, Real t, Real /*unused*/) { return 2 * log(0.5 + 0.5 * abs(t)) - abs(u); }

constexpr graph::Function kLogLogisticDerivative{
    "log_logistic_derivative",
    [](double u, double t, double) { return expand_log_logistic_derivative(u, t, 0).value(); },
    [](int i, Real, Real t, Real, Real) { return i == 0 ? -t : 0; }, expand_log_logistic_derivative};

/// The constraint on one element.
class Bounds {
 public:
  Bounds(const Constraint& constraint, std::size_t i)
      : lower(get_element(constraint.lower, i, -kInf)),
        upper(get_element(constraint.upper, i, kInf)),
        offset(get_element(constraint.offset, i, 0)),
        multiplier(get_element(constraint.multiplier, i, 1)) {}

  Real constrain(Real u, Real& log_jacobian) const {
    if (has_lower() && has_upper()) return constrain_to_interval(u, log_jacobian);
    log_jacobian += has_lower() || has_upper() ? u : log(multiplier);
    return has_lower() ? lower + exp(u) : has_upper() ? upper - exp(u) : offset + multiplier * u;
  }

  Real unconstrain(Real x) const {
    if (has_lower() && has_upper()) return is_symmetric() ? 2 * atanh(x / upper) : log((x - lower) / (upper - x));
    return has_lower() ? log(x - lower) : has_upper() ? log(upper - x) : (x - offset) / multiplier;
  }

  bool has_lower() const { return !(lower.is_known() && lower.value() == -kInf); }
  bool has_upper() const { return !(upper.is_known() && upper.value() == kInf); }

  Real lower;
  Real upper;
  Real offset;
  Real multiplier;

 private:
  static Real get_element(const std::vector<Real>& values, std::size_t i, double default_value) {
    return values.empty() ? default_value : values[i % values.size()];
  }

  bool is_symmetric() const { return lower.is_known() && upper.is_known() && lower.value() == -upper.value(); }

  Real constrain_to_interval(Real u, Real& log_jacobian) const {
    const Real x = interpolate(u);
    const Real midpoint = 0.5 * lower + 0.5 * upper;
    const Real half_width = 0.5 * upper - 0.5 * lower;
    // The value gives tanh(u / 2) to full precision unless the interval is far from 0 for its width.
    constexpr double kMaxOffsetInHalfWidths = 8;
    constexpr double kMinInvertibleWidth = 1e-300;
    const bool is_recoverable_from_value = midpoint.is_known() &&
                                           abs(midpoint).value() < kMaxOffsetInHalfWidths * half_width.value() &&
                                           half_width.value() > kMinInvertibleWidth;
    const Real t = is_recoverable_from_value ? (is_symmetric() ? x : x - midpoint) * (1 / half_width)
                                             : graph::apply(kTanhOfHalf, u);
    log_jacobian += graph::mark_term(kLog2 + log(half_width) + graph::apply(kLogLogisticDerivative, u, t));
    return x;
  }

  /// lower + (upper - lower) inv_logit(u), arranged so that values near 0 keep their relative precision in an
  /// interval of any width.
  Real interpolate(Real u) const {
    if (is_symmetric()) return upper * graph::apply(kTanhOfHalf, u);
    const Real width = upper - lower;
    const bool from_upper =
        upper.is_known() && (lower.is_known() ? std::abs(upper.value()) < std::abs(lower.value()) : upper.value() == 0);
    return from_upper ? upper - width * inv_logit(-u) : lower + width * inv_logit(u);
  }
};

/// An array of vectors or of matrices.
struct StructureArray {
  StructureArray(const Shape& shape, Kind kind)
      : structure(get_structure(kind)),
        array_shape(shape.begin(), shape.end() - static_cast<std::ptrdiff_t>(structure.axis_count)),
        extent{structure.axis_count == 2 ? shape[shape.size() - 2] : 1, shape.back()} {
    for (const std::size_t size : array_shape) count *= size;
  }

  double count_coordinates() const {
    return structure.count_coordinates(static_cast<double>(extent.rows), static_cast<double>(extent.columns));
  }

  /// The slice of `all` that belongs to array element `i`.
  template <class T>
  std::span<T> get_part(std::span<T> all, std::size_t i) const {
    return all.subspan(i * (all.size() / count), all.size() / count);
  }

  const Structure& structure;
  Shape array_shape;
  Extent extent;
  std::size_t count = 1;
};

void check_shape(const std::string& name, const Shape& shape, const Constraint& constraint) {
  if (constraint.kind != Kind::kElementwise) {
    const Structure& structure = get_structure(constraint.kind);
    if (shape.size() < structure.axis_count || (StructureArray(shape, constraint.kind).count > 0 &&
                                                StructureArray(shape, constraint.kind).count_coordinates() < 0)) {
      throw Error(fmt::format("{} must be {}, which is impossible at its size", name, structure.description));
    }
    return;
  }
  for (const auto* list : {&constraint.lower, &constraint.upper, &constraint.offset, &constraint.multiplier}) {
    if (!list->empty() && element_count(shape) % list->size() != 0) {
      throw Error(
          fmt::format("{} has {} elements, but its constraint has {}", name, element_count(shape), list->size()));
    }
  }
}

}  // namespace

std::size_t count_free_coordinates(const std::string& name, const Shape& shape, const Constraint& constraint) {
  check_shape(name, shape, constraint);
  if (constraint.kind != Kind::kElementwise) {
    const StructureArray array(shape, constraint.kind);
    return array.count == 0 ? 0 : array.count * static_cast<std::size_t>(array.count_coordinates());
  }
  const std::size_t size = element_count(shape);
  for (std::size_t i = 0; i < size; ++i) {
    const Bounds bounds(constraint, i);
    if (bounds.lower.is_known() && bounds.upper.is_known() && is_known_false(bounds.lower < bounds.upper)) {
      throw DomainError(fmt::format("the lower bound of {} is {}, but must be below its upper bound, {}",
                                    format_element_name(name, shape, i), bounds.lower.value(), bounds.upper.value()));
    }
    if (bounds.multiplier.is_known() && is_known_false(bounds.multiplier > 0)) {
      throw DomainError(fmt::format("the multiplier of {} is {}, but must be positive",
                                    format_element_name(name, shape, i), bounds.multiplier.value()));
    }
  }
  return size;
}

Constrained constrain(const Shape& shape, const Constraint& constraint, std::span<const Real> free) {
  Constrained result{std::vector<Real>(element_count(shape)), 0};
  if (constraint.kind == Kind::kElementwise) {
    for (std::size_t i = 0; i < free.size(); ++i)
      result.values[i] = Bounds(constraint, i).constrain(free[i], result.log_jacobian);
    return result;
  }
  const StructureArray array(shape, constraint.kind);
  for (std::size_t i = 0; i < array.count; ++i) {
    result.log_jacobian +=
        array.structure.constrain(array.extent, array.get_part(free, i), array.get_part(std::span(result.values), i));
  }
  return result;
}

std::vector<Real> unconstrain(const Shape& shape, const Constraint& constraint, std::span<const Real> values) {
  std::vector<Real> free(count_free_coordinates({}, shape, constraint));
  if (constraint.kind == Kind::kElementwise) {
    for (std::size_t i = 0; i < free.size(); ++i) free[i] = Bounds(constraint, i).unconstrain(values[i]);
    return free;
  }
  const StructureArray array(shape, constraint.kind);
  for (std::size_t i = 0; i < array.count; ++i) {
    array.structure.unconstrain(array.extent, array.get_part(values, i), array.get_part(std::span(free), i));
  }
  return free;
}

void check_constraint(Context& context, const std::string& name, const Shape& shape, std::span<const Real> values,
                      const Constraint& constraint) {
  check_shape(name, shape, constraint);
  const auto require = [&](Real condition, const auto& message) {
    if (is_known_false(condition) && context.is_unconditional()) throw DomainError(message());
    context.reject_unless(condition);
  };
  if (constraint.kind != Kind::kElementwise) {
    const StructureArray array(shape, constraint.kind);
    for (std::size_t i = 0; i < array.count; ++i) {
      require(array.structure.is_satisfied(array.extent, array.get_part(values, i)), [&] {
        return fmt::format("{} is {}, but must be {}", format_element_name(name, array.array_shape, i),
                           describe(context, array.get_part(values, i)), array.structure.description);
      });
    }
    return;
  }
  if (constraint.lower.empty() && constraint.upper.empty()) return;
  for (std::size_t i = 0; i < values.size(); ++i) {
    const Bounds bounds(constraint, i);
    const Real x = values[i];
    const Interval range = context.get_range(x);
    const auto describe_violation = [&](const char* side, Real bound) {
      return fmt::format("{} is {}, but must be at {} {}", format_element_name(name, shape, i), x.value(), side,
                         bound.value());
    };
    if (!x.is_known() && (bounds.has_lower() || bounds.has_upper()) && context.get_properties(x).may_be_nan) {
      context.reject_if_nan(x);
    }
    if (bounds.has_lower() && !(bounds.lower.is_known() && range.lower >= bounds.lower.value())) {
      require(x >= bounds.lower, [&] { return describe_violation("least", bounds.lower); });
    }
    if (bounds.has_upper() && !(bounds.upper.is_known() && range.upper <= bounds.upper.value())) {
      require(x <= bounds.upper, [&] { return describe_violation("most", bounds.upper); });
    }
  }
}

Interval get_element_bounds(const Shape& shape, const Constraint& constraint, std::size_t element) {
  const auto on_diagonal = [&] { return element % shape.back() == element / shape.back() % shape[shape.size() - 2]; };
  switch (constraint.kind) {
    case Kind::kElementwise: {
      const Bounds bounds(constraint, element);
      return {bounds.lower.is_known() ? bounds.lower.value() : -kInf,
              bounds.upper.is_known() ? bounds.upper.value() : kInf};
    }
    case Kind::kPositiveOrdered: return {0, kInf};
    case Kind::kSimplex:
    case Kind::kRowStochastic:
    case Kind::kColumnStochastic: return {0, 1};
    case Kind::kUnitVector:
    case Kind::kCorrelation: return {-1, 1};
    case Kind::kCholeskyCorrelation: return {on_diagonal() ? 0.0 : -1.0, 1};
    case Kind::kCovariance:
    case Kind::kCholeskyCovariance: return {on_diagonal() ? 0 : -kInf, kInf};
    default: return {};
  }
}

bool is_logarithmic(const Shape& shape, const Constraint& constraint, std::size_t coordinate) {
  switch (constraint.kind) {
    case Kind::kElementwise:
      return Bounds(constraint, coordinate).has_lower() || Bounds(constraint, coordinate).has_upper();
    case Kind::kOrdered: return coordinate % shape.back() > 0;
    case Kind::kUnitVector:
    case Kind::kSumToZeroVector:
    case Kind::kSumToZeroMatrix: return false;
    case Kind::kCovariance:
    case Kind::kCholeskyCovariance: {  // the diagonal, which ends each of the first rows
      const std::size_t index =
          coordinate % static_cast<std::size_t>(StructureArray(shape, constraint.kind).count_coordinates());
      const auto rows = static_cast<std::size_t>(std::sqrt(2.0 * static_cast<double>(index + 1)));
      return rows <= shape.back() && rows * (rows + 1) / 2 == index + 1;
    }
    default: return true;
  }
}

void declare_constrained(Context& context, const Shape& shape, const Constraint& constraint,
                         std::span<const Real> values) {
  for (std::size_t i = 0; i < values.size(); ++i)
    context.declare_range(values[i], get_element_bounds(shape, constraint, i));
  if (constraint.kind != Kind::kSimplex && constraint.kind != Kind::kRowStochastic) return;
  for (std::size_t i = 0; i < values.size(); i += shape.back())
    context.declare_simplex(values.subspan(i, shape.back()));
}

}  // namespace lockstep::math
