// The checks of a TraceBuilder. Each one that does not fold becomes a guard under its path condition, so that a
// rejection never depends on what the definition does with the checked value.
#include <algorithm>
#include <cmath>
#include <utility>

#include "graph/graph.hpp"
#include "model/nan_propagation.hpp"
#include "model/trace_builder.hpp"

namespace lockstep::model {
namespace {

/// An ordered comparison, since `==` would make the compiler keep the exact rounding of `x`.
Real is_number(Real x) { return x <= kInfinity; }

}  // namespace

void TraceBuilder::add_check(Real passes, const std::function<Site()>& get_site) {
  if ((passes.is_known() && passes.value() != 0) || graph::are_identical(passes, last_check_)) return;
  last_check_ = passes;
  recent_checks_.push_back(passes);
  const Real guard = math::make_guard(passes);
  (is_generating_ ? result_.generated_guard : symbolic_total_) += guard;
  if (records_all_factors()) result_.factors.checks.push_back({guard, get_site()});
}

void TraceBuilder::reject_unless(Real condition) {
  if (!needs_checks()) return;
  if (math::is_known_false(condition) && is_unconditional()) throw DomainError("a value is outside its domain");
  add_check(is_unconditional() ? condition : !get_path_condition() || condition, [this] { return make_site(); });
}

void TraceBuilder::require(Real condition, const std::function<std::string()>& message) {
  if (math::is_known_false(condition) && is_unconditional()) throw DomainError(message());
  reject_unless(condition);
}

void TraceBuilder::reject_if_nan(Real x) {
  if (!needs_checks() || math::is_known_false(get_path_condition())) return;
  if (is_generating_) {
    add_check(!get_path_condition() || is_number(x), nullptr);
  } else if (x.is_known() || has_values()) {
    if (std::isnan(x.value())) require(0, [this] { return density_failure_.value_or("a checked value is nan"); });
  } else {
    const NanCheck check{graph::get_node_id(x), graph::get_node_id(get_path_condition())};
    if (!nan_checks_.empty() && nan_checks_.back() == check) return;
    nan_checks_.push_back(check);
    if (records_all_factors()) nan_check_sites_.push_back(make_site());
  }
}

// Most checked values are summands of the density, whose NaN rejects the point at no further cost.
void TraceBuilder::emit_nan_checks() {
  if (nan_checks_.empty()) return;
  const graph::Graph& graph = graph::Recording::get_graph();
  const std::vector<bool> reaches_total = find_nan_propagating_nodes(graph, symbolic_total_);
  for (std::size_t i = 0; i < nan_checks_.size(); ++i) {
    const auto [value, path_condition] = nan_checks_[i];
    if (reaches_total[value]) continue;
    const Real condition = is_number(graph.get_real(value));
    add_check(path_condition == 0 ? condition : !graph.get_real(path_condition) || condition,
              [&] { return nan_check_sites_[i]; });
  }
}

void TraceBuilder::fail_unless(Real condition, const std::function<std::string()>& message) {
  const Real fails = get_path_condition() && !condition;
  if (fails.is_known() || has_values()) {
    if (fails.value() != 0) throw FatalError(message());
    return;
  }
  if (!needs_checks()) return;
  for (const Real passes : std::exchange(recent_checks_, {})) passes_earlier_checks_ = passes_earlier_checks_ && passes;

  const SourceLocation location = get_statement().location;
  const auto index = std::ranges::find(fatal_error_locations_, location) - fatal_error_locations_.begin();
  if (index == std::ssize(fatal_error_locations_)) {
    fatal_error_locations_.push_back(location);
    result_.fatal_error_messages.push_back(format_location_prefix(location) + message());
  }
  result_.fatal_error_number =
      select(passes_earlier_checks_ && fails, static_cast<double>(index + 1), result_.fatal_error_number);
  reject_unless(condition);
}

}  // namespace lockstep::model
