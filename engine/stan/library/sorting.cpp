// Sorting, ranks and quantiles.
#include <cmath>
#include <numeric>

#include "graph/function.hpp"
#include "stan/library/builtin.hpp"

namespace lockstep::stan {
namespace {

/// Stable, with NaN last.
std::vector<std::size_t> compute_sorting_order(std::span<const double> values, bool is_descending) {
  std::vector<std::size_t> order(values.size());
  std::iota(order.begin(), order.end(), 0);
  std::stable_sort(order.begin(), order.end(), [&](std::size_t a, std::size_t b) {
    if (std::isnan(values[a]) || std::isnan(values[b])) return !std::isnan(values[a]);
    return is_descending ? values[b] < values[a] : values[a] < values[b];
  });
  return order;
}

/// Returns the sorted values, or their one-based indexes.
class SortRoutine final : public graph::Routine {
 public:
  SortRoutine(std::size_t size, bool is_descending, bool returns_indexes)
      : size_(size), is_descending_(is_descending), returns_indexes_(returns_indexes) {}

  std::size_t get_output_count() const override { return size_; }
  double estimate_cost() const override { return 10 * static_cast<double>(size_) * std::log2(size_ + 1); }

  void evaluate(std::span<const double> inputs, std::span<double> outputs) const override {
    const std::vector<std::size_t> order = compute_sorting_order(inputs, is_descending_);
    for (std::size_t i = 0; i < size_; ++i)
      outputs[i] = returns_indexes_ ? static_cast<double>(order[i] + 1) : inputs[order[i]];
  }

  void pull_back(std::span<const double> inputs, std::span<const double> /*outputs*/,
                 std::span<const double> output_adjoints, std::span<double> input_adjoints) const override {
    if (returns_indexes_) return;
    const std::vector<std::size_t> order = compute_sorting_order(inputs, is_descending_);
    for (std::size_t i = 0; i < size_; ++i) input_adjoints[order[i]] += output_adjoints[i];
  }

  bool is_equivalent_to(const Routine& other) const override {
    const auto* typed_other = dynamic_cast<const SortRoutine*>(&other);
    return typed_other != nullptr && typed_other->is_descending_ == is_descending_ &&
           typed_other->returns_indexes_ == returns_indexes_;
  }

 private:
  std::size_t size_;
  bool is_descending_;
  bool returns_indexes_;
};

std::vector<Real> sort_elements(const BuiltinCall& call, bool is_descending, bool returns_indexes = false) {
  if (call[0].size() == 0) return {};
  for (const Real x : call.get_elements(0)) call.require(x <= kInfinity, "a value is NaN");
  return graph::call_routine(std::make_shared<SortRoutine>(call[0].size(), is_descending, returns_indexes),
                             call.get_elements(0));
}

/// Interpolates between order statistics, as R does by default.
Value compute_quantiles(const BuiltinCall& call) {
  const std::vector<Real> values = sort_elements(call, false);
  if (values.empty()) call.fail("the container is empty");
  std::vector<Real> result;
  for (const Real p : call.get_elements(1)) {
    const double probability = call.get_builder().concrete(p, "the probability of a quantile");
    if (!(probability >= 0 && probability <= 1)) throw DomainError("the probability of a quantile is outside 0 to 1");
    const double fractional_index = probability * static_cast<double>(values.size() - 1);
    const auto lower_index = static_cast<std::size_t>(fractional_index);
    const double weight = fractional_index - static_cast<double>(lower_index);
    result.push_back(weight == 0 ? values[lower_index]
                                 : (1 - weight) * values[lower_index] + weight * values[lower_index + 1]);
  }
  return result;
}

}  // namespace

FunctionGroup make_sorting_functions() {
  using C = const BuiltinCall&;
  return {
      "Sorting",
      {{"sort_asc", "N[](N[]); V(V)", [](C c) -> Value { return sort_elements(c, false); }},
       {"sort_desc", "N[](N[]); V(V)", [](C c) -> Value { return sort_elements(c, true); }},
       {"sort_indices_asc", "int[](list)", [](C c) -> Value { return sort_elements(c, false, true); }, nullptr, true},
       {"sort_indices_desc", "int[](list)", [](C c) -> Value { return sort_elements(c, true, true); }, nullptr, true},
       {"rank", "int(list, int)",
        [](C c) -> Value {
          const Real ranked = c.get_elements(0)[c.get_offset(1, c[0].size())];
          Real smaller_count = 0;
          for (const Real x : c.get_elements(0)) smaller_count += x < ranked;
          return smaller_count;
        },
        nullptr, true},
       {"quantile", "real(list, real); real[](list, real[])", compute_quantiles}}};
}

}  // namespace lockstep::stan
