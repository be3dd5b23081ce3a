// Whether two models describe the same observations, which a Bayes factor requires.
#include "analysis/observed_data.hpp"

#include <algorithm>
#include <cmath>
#include <iterator>
#include <set>
#include <span>
#include <tuple>

#include "math/family.hpp"

namespace lockstep::analysis {
namespace {

void sort_without_nans(std::vector<double>& values) {
  std::erase_if(values, [](double value) { return std::isnan(value); });
  std::ranges::sort(values);
}

std::vector<double> remove_duplicates(std::vector<double> sorted) {
  sorted.erase(std::unique(sorted.begin(), sorted.end()), sorted.end());
  return sorted;
}

}  // namespace

bool is_continuous(const model::Observation& observation) {
  return !math::find_family(observation.family)->is_discrete();
}

ObservedData::ObservedData(const model::ModelCore& core, const model::Observations& observations) {
  std::vector<double> observed_values;
  for (const Data& data_set : core.get_data_sets()) {
    for (const auto& source : data_set.arrays()) {
      Array& array = data_[source->name];
      array.is_scalar = source->shape.empty();
      array.is_observed = std::ranges::count(core.get_observed_names(), source->name) > 0;
      std::ranges::copy(source->values, std::back_inserter(array.values));
      if (array.is_observed) std::ranges::copy(source->values, std::back_inserter(observed_values));
    }
  }
  for (auto& [name, array] : data_) sort_without_nans(array.values);
  sort_without_nans(observed_values);

  if (!observations.simulation_failure_reason) {
    variates_ = observations.values;
    sort_without_nans(variates_);
  } else {
    collect_distinct_variates(observations, observed_values);
  }
  is_derived_ = !variates_.empty() && !data_.empty() && variates_ != observed_values;
}

/// For a likelihood that is more than a product, such as a mixture, which has one observation in several distributions.
void ObservedData::collect_distinct_variates(const model::Observations& observations,
                                             const std::vector<double>& observed_values) {
  std::set<std::tuple<std::size_t, const DataArray*, std::size_t>> seen_elements;
  for (const model::Observation& observation : observations.list) {
    if (observation.array != nullptr) {
      if (!seen_elements.emplace(observation.data_set, observation.array, observation.element).second) continue;
    } else if (is_continuous(observation)) {
      has_multiplicities_ = false;
    } else {
      continue;  // a literal such as the 0 of a zero-inflated model, or a recoded count, which needs no Jacobian
    }
    std::ranges::copy(std::span(observations.values).subspan(observation.first_value, observation.value_count),
                      std::back_inserter(variates_));
  }
  sort_without_nans(variates_);
  if (variates_.empty() || std::ranges::any_of(observations.list, is_continuous)) return;

  // Zero-inflated and hurdle models give the zeros their probability by a branch, without a distribution.
  std::vector<double> unused;
  std::ranges::set_difference(observed_values, variates_, std::back_inserter(unused));
  if (std::ranges::any_of(unused, [](double value) { return value != 0; })) return;
  variates_.insert(std::ranges::lower_bound(variates_, 0.0), unused.size(), 0.0);
}

ObservationMatch ObservedData::compare_with(const ObservedData& other) const {
  if (variates_.empty() || other.variates_.empty()) return compare_data_with(other);
  const bool is_same = has_multiplicities_ && other.has_multiplicities_
                           ? variates_ == other.variates_
                           : remove_duplicates(variates_) == remove_duplicates(other.variates_);
  return is_same ? ObservationMatch::kSame : ObservationMatch::kDifferent;
}

/// Compares the data of the same name. A scalar may be an observation, or a setting such as the order of a polynomial.
ObservationMatch ObservedData::compare_data_with(const ObservedData& other) const {
  bool shares_array = false;
  bool shares_scalar = false;
  bool has_different_scalar = false;
  for (const auto& [name, array] : data_) {
    const auto found = other.data_.find(name);
    if (found == other.data_.end()) continue;
    const bool is_equal = array.values == found->second.values;
    if (array.is_scalar && !array.is_observed && !found->second.is_observed) {
      (is_equal ? shares_scalar : has_different_scalar) = true;
    } else if (is_equal) {
      shares_array = true;
    } else {
      return ObservationMatch::kDifferent;
    }
  }
  if (is_derived_ || other.is_derived_ || (has_different_scalar && !shares_array)) return ObservationMatch::kDoubtful;
  return (shares_array || shares_scalar) && !has_different_scalar ? ObservationMatch::kSame
                                                                  : ObservationMatch::kUnchecked;
}

}  // namespace lockstep::analysis
