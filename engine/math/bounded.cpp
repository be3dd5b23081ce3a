// Continuous families on an interval or a simplex.
#include <algorithm>

#include "math/deviance.hpp"
#include "math/family_call.hpp"

namespace lockstep::math {
namespace {

/// The log density of a Dirichlet distribution, in the saddle-point form. `get_logarithms` maps a variate to the
/// logarithms of its elements.
template <class GetLogarithms>
Real compute_stable_dirichlet_density(FamilyCall& c, std::span<const Real> shapes, std::span<const Real> x,
                                      GetLogarithms get_logarithms) {
  const std::span<const Real> point = c.find_expansion_point(x);
  const std::vector<Real> log_point = get_logarithms(point);
  std::vector<DirichletComponent> components;
  for (std::size_t k = 0; k < x.size(); ++k) components.push_back({shapes[k], point[k], log_point[k]});
  Real density = log_dirichlet_kernel(components) - sum(get_logarithms(x));
  if (point.data() == x.data()) return density;

  // An element near 1 changes by the negated change of the others, which is exact where its own is not.
  const std::vector<Real> excesses = compute_dirichlet_excesses(components);
  const auto largest = static_cast<std::size_t>(std::ranges::max_element(point, {}, &Real::value) - point.begin());
  Real other_change = 0;
  for (std::size_t k = 0; k < x.size(); ++k) other_change += k == largest ? 0 : x[k] - point[k];
  for (std::size_t k = 0; k < x.size(); ++k) {
    density -=
        compute_deviance_change(shapes[k], excesses[k], (k == largest ? -other_change : x[k] - point[k]) / point[k]);
  }
  return density;
}

bool is_known_boundary(Real x) { return x.is_known() && !(x.value() > 0 && x.value() < 1); }

/// The two shapes of a beta distribution, from a family's own arguments.
using GetBetaShapes = std::array<Real, 2> (*)(const FamilyCall&);

std::array<Real, 2> get_beta_shapes(const FamilyCall& c) { return {c[0], c[1]}; }
std::array<Real, 2> get_proportion_shapes(const FamilyCall& c) { return {c[0] * c[1], (1 - c[0]) * c[1]}; }

Real compute_beta_density(FamilyCall& c, Real a, Real b) {
  if (!c.is_moderate(a) && !c.is_moderate(b) && !is_known_boundary(c.x)) {
    return compute_stable_dirichlet_density(c, std::array{a, b}, std::array{c.x, 1 - c.x}, [](std::span<const Real> x) {
      return std::vector{log(x[0]), log1m(x[0])};
    });
  }
  const bool may_be_indeterminate = is_known_boundary(c.x) || (b.is_known() && b.value() == 1);
  const Real upper_part = may_be_indeterminate ? multiply_log(b - 1, 1 - c.x) : (b - 1) * log1m(c.x);
  return multiply_log(a - 1, c.x) + upper_part - lbeta(a, b);
}

template <GetBetaShapes kGetShapes>
Family make_beta_family(std::string_view name, const std::vector<OperandSpec>& arguments) {
  using C = FamilyCall&;
  return {
      .name = name,
      .variate = {"variate", Domain::kProbability},
      .arguments = arguments,
      .log_density = [](C c) { return compute_beta_density(c, kGetShapes(c)[0], kGetShapes(c)[1]); },
      .log_tail = [](C c) { return log_beta_tail(kGetShapes(c)[0], kGetShapes(c)[1], logit(c.x), c.is_upper_tail); },
      .random = [](C c) { return c.draw_beta(kGetShapes(c)[0], kGetShapes(c)[1]); },
      .mean = [](C c) { return 1 / (1 + kGetShapes(c)[1] / kGetShapes(c)[0]); }};
}

Real compute_dirichlet_density(FamilyCall& c) {
  const auto x = c.get_variate().elements();
  const auto shapes = c.get_argument(0).elements();
  c.require_size("variate", x.size(), shapes.size());
  c.require_simplex("variate", x);
  const auto is_known_zero = [](Real element) { return element.is_known() && !(element.value() > 0); };
  if (std::ranges::all_of(shapes, [&](Real shape) { return c.is_moderate(shape); }) ||
      std::ranges::any_of(x, is_known_zero)) {
    Real density = lgamma(sum(shapes));
    for (std::size_t k = 0; k < x.size(); ++k) density += multiply_log(shapes[k] - 1, x[k]) - lgamma(shapes[k]);
    return density;
  }
  // This is the density at x / sum(x), so that the rounding of a simplex is not multiplied by the shapes.
  return compute_stable_dirichlet_density(c, shapes, x, [](std::span<const Real> variate) {
    std::vector<Real> logarithms;
    for (const Real element : variate) logarithms.push_back(log(element));
    return logarithms;
  });
}

Real get_uniform_width(FamilyCall& c) {
  c.require(c[0] < c[1], "upper bound", c[1], "above the lower bound");
  return c[1] - c[0];
}

Real compute_uniform_tail(FamilyCall& c) {
  c.mark_below_support(c.x <= c[0]);
  c.mark_above_support(c.x >= c[1]);
  get_uniform_width(c);
  const Real below = c.x - c[0];
  const Real above = c[1] - c.x;
  return c.is_upper_tail ? -log1p_ratio(below, above) : -log1p_ratio(above, below);
}

}  // namespace

std::vector<Family> make_bounded_families() {
  using C = FamilyCall&;
  return {
      make_beta_family<get_beta_shapes>("beta",
                                        {make_positive_spec("first shape"), make_positive_spec("second shape")}),
      make_beta_family<get_proportion_shapes>("beta_proportion",
                                              {{"mean", Domain::kOpenProbability}, make_positive_spec("precision")}),
      {.name = "uniform",
       .variate = {"variate"},
       .arguments = {make_finite_spec("lower bound"), make_finite_spec("upper bound")},
       .log_density =
           [](C c) {
             c.restrict_support(c[0], c[1]);
             return -log(get_uniform_width(c));
           },
       .log_tail = compute_uniform_tail,
       .random = [](C c) { return c[0] + get_uniform_width(c) * c.draw_uniform(); },
       .mean = [](C c) { return 0.5 * (c[0] + c[1]); }},
      {.name = "dirichlet",
       .variate = {"variate", Domain::kAny, Form::kVector},
       .arguments = {{"concentration", Domain::kPositive, Form::kVector}},
       .log_density = compute_dirichlet_density,
       .random_array = [](C c) { return c.draw_dirichlet(c.get_argument(0).elements()); }},
  };
}

}  // namespace lockstep::math
