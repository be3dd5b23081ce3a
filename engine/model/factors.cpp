// Storage of the operands and source locations of a factor list.
#include "model/factors.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "graph/graph.hpp"
#include "math/family.hpp"

namespace lockstep::model {

std::uint32_t FactorList::intern_location(const SourceLocation& location) {
  const auto [entry, is_new] = location_indexes_.try_emplace(location, locations.size());
  if (is_new) locations.push_back(location);
  return entry->second;
}

void FactorList::append_call(DistributionCall call, const Operand& variate, std::span<const Operand> arguments) {
  const bool has_same_family = !calls.empty() && calls.back().family == call.family;
  call.first_operand = operands_.size();
  append_operand(variate, std::nullopt);
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    append_operand(arguments[i], has_same_family ? std::optional(calls.back().first_operand + 1 + i) : std::nullopt);
  }
  calls.push_back(call);
}

// Consecutive calls often share a large array, such as a covariance matrix, which is then stored once.
void FactorList::append_operand(const Operand& operand, std::optional<std::size_t> previous_index) {
  const std::span<const Real> elements = operand.elements();
  OperandRange range{elements_.size(), static_cast<std::uint32_t>(elements.size())};
  if (operand.is_array()) range.row_count = static_cast<std::uint32_t>(operand.rows());
  if (operand.is_array() && previous_index &&
      std::ranges::equal(elements, get_operand(*previous_index).elements(), graph::are_identical)) {
    range.first_element = operands_[*previous_index].first_element;
  } else {
    elements_.insert(elements_.end(), elements.begin(), elements.end());
  }
  operands_.push_back(range);
}

Operand FactorList::get_operand(std::size_t index) const {
  const auto& [first_element, element_count, row_count] = operands_[index];
  if (!row_count) return elements_[first_element];
  return {std::span(elements_).subspan(first_element, element_count), *row_count};
}

Distribution FactorList::get_distribution(const DistributionCall& call) const {
  Distribution distribution{call.family, {}};
  for (std::size_t i = 0; call.family != nullptr && i < call.family->arguments.size(); ++i) {
    distribution.arguments[i] = get_operand(call.first_operand + 1 + i);
  }
  return distribution;
}

std::string format_location_prefix(const SourceLocation& location) {
  return location.line == 0 ? "" : fmt::format("{}:{}: ", location.file, location.line);
}

}  // namespace lockstep::model
