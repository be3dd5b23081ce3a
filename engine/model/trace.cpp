// Symbolic tracing, with a fallback to tracing at one point.
#include "model/trace.hpp"

#include <algorithm>
#include <lockstep/builder.hpp>
#include <utility>

#include "math/family_call.hpp"

namespace lockstep::model {
namespace {

/// Stan tries as many initial points, within the same radius.
constexpr int kMaxProbeAttempts = 100;
constexpr double kMaxProbeRadius = 2;
constexpr double kProbeRadiusIncrement = 0.1;

/// `get_value` is empty for symbolic inputs.
Trace record_once(std::size_t input_count, const std::function<void(Inputs)>& compute,
                  const std::function<double(std::size_t)>& get_value) {
  Trace trace{std::make_shared<graph::Graph>()};
  graph::Graph& graph = *trace.graph;
  const graph::Recording recording(graph);
  const auto make_input = [&] {
    return get_value ? graph.add_input(get_value(graph.get_input_count())) : graph.add_input();
  };
  std::vector<Real> first_inputs(input_count);
  std::ranges::generate(first_inputs, make_input);
  Inputs inputs = make_inputs(std::move(first_inputs), make_input, get_value != nullptr);
  bool has_seed = false;
  inputs.take_seed = [&] {
    has_seed = true;
    return make_input();
  };
  compute(std::move(inputs));
  trace.input_count = graph.get_input_count() - (has_seed ? 1 : 0);
  return trace;
}

}  // namespace

Inputs make_inputs(std::vector<Real> values, std::function<Real()> take_more, bool has_values) {
  auto take_next = [values = std::move(values), take_more, index = std::size_t{0}]() mutable {
    return index < values.size() ? values[index++] : take_more();
  };
  // The copies of a std::function must share `index`.
  return {[shared = std::make_shared<decltype(take_next)>(std::move(take_next))] { return (*shared)(); },
          std::move(take_more), has_values};
}

Inputs make_plain_inputs(std::span<const double> point, double seed) {
  Inputs inputs = make_inputs(
      {point.begin(), point.end()}, [] { return Real(math::kNaN); }, true);
  inputs.take_seed = [seed] { return seed; };
  return inputs;
}

Inputs make_valued_inputs(graph::Graph& graph, std::span<const double> point) {
  std::vector<Real> values;
  values.reserve(point.size());
  for (const double x : point) values.push_back(graph.add_input(x));
  return make_inputs(
      std::move(values), [] { return Real(math::kNaN); }, true);
}

Trace Trace::clone() const { return {std::make_shared<graph::Graph>(graph->clone()), input_count, failure_reason}; }

double get_probe_coordinate(int attempt, std::size_t coordinate) {
  const double radius = std::min(kMaxProbeRadius, kProbeRadiusIncrement * attempt);
  return radius * (2 * math::hash_to_uniform(attempt, static_cast<double>(coordinate)).value() - 1);
}

Trace record_trace(std::size_t input_count, const std::function<void(Inputs)>& compute) {
  std::string failure_reason;
  try {
    return record_once(input_count, compute, nullptr);
  } catch (const UntraceableError& error) {
    failure_reason = error.what();
  }
  for (int attempt = 1;; ++attempt) {
    try {
      Trace trace = record_once(input_count, compute, [&](std::size_t i) { return get_probe_coordinate(attempt, i); });
      trace.failure_reason = std::move(failure_reason);
      return trace;
    } catch (const DomainError&) {
      if (attempt == kMaxProbeAttempts) throw;
    } catch (const FatalError&) {
      if (attempt == kMaxProbeAttempts) throw;
    }
  }
}

}  // namespace lockstep::model
