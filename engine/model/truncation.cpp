// The mass between two truncation points, from the tail probabilities.
#include "model/truncation.hpp"

#include <fmt/core.h>

#include "graph/graph.hpp"
#include "math/family_call.hpp"

namespace lockstep::model {
namespace {

/// log P(start < X <= end)
Real compute_log_mass(math::Context& context, const Distribution& distribution, Real start, Real end) {
  const auto log_tail = [&](Real x, bool is_upper) { return math::log_tail(context, x, distribution, is_upper); };
  if (graph::are_identical(end, kInfinity)) return log_tail(start, true);
  if (graph::are_identical(start, -kInfinity)) return log_tail(end, false);
  // The difference of the two smaller tails does not cancel.
  const Real above_start = log_tail(start, true);
  return math::select_lazily(
      above_start < -math::kLog2, [&] { return log_diff_exp(above_start, log_tail(end, true)); },
      [&] {
        const Real below_end = log_tail(end, false);
        return log_diff_exp(below_end, log_tail(start, false));
      });
}

}  // namespace

bool has_truncation_points(const Truncation& truncation) {
  return !graph::are_identical(truncation.lower, -kInfinity) || !graph::are_identical(truncation.upper, kInfinity);
}

Real compute_truncation_term(math::Context& context, Real x, const Distribution& distribution,
                             const Truncation& truncation) {
  const auto [lower, upper] = truncation;
  const Real log_mass =
      compute_log_mass(context, distribution, distribution.family->is_discrete() ? lower - 1 : lower, upper);
  const math::Interval range = context.get_range(x);
  const Real is_below = lower.is_known() && range.lower >= lower.value() ? 0 : x < lower;
  const Real is_outside = upper.is_known() && range.upper <= upper.value() ? is_below : is_below || x > upper;
  if (is_outside.is_known() && is_outside.value() != 0 && context.is_unconditional()) {
    throw DomainError(fmt::format("{} lies outside the truncation [{}, {}]", math::describe(context, x), lower.value(),
                                  upper.value()));
  }
  return select(is_outside, -kInfinity, -log_mass);
}

}  // namespace lockstep::model
