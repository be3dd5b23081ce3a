// Tells an element that a constraint fixes from a parameter that never moved.
#include "diagnostics/fixed_elements.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>

namespace lockstep::diagnostics {
namespace {

/// The widest relative range that rounding explains. An exponential amplifies the rounding of a double up to 710 times,
/// and another program's draws may have single precision.
constexpr double kMaxRoundingRange = 8 * std::numeric_limits<float>::epsilon();

bool is_constant_at(const Diagnosis& diagnosis, double value) {
  return has_never_moved(diagnosis) && std::abs(diagnosis.summary.mean - value) <= kMaxRoundingRange * value;
}

/// Marks the elements of one variable that match a constrained type. The last two axes are the rows and columns.
class ConstraintMatcher {
 public:
  ConstraintMatcher(const Shape& shape, std::span<const Diagnosis* const> elements, std::span<Freedom> freedoms)
      : row_count_(shape.size() > 1 ? shape[shape.size() - 2] : 0),
        column_count_(shape.back()),
        elements_(elements),
        freedoms_(freedoms) {}

  void mark_fixed_elements() {
    // A simplex or a sum-to-zero vector of one element, and the matrices whose rows or columns are such.
    if (column_count_ == 1 || row_count_ == 1) {
      const auto is_any = [](std::size_t, std::size_t) { return true; };
      if (mark_if_constant(is_any, 1) || mark_if_constant(is_any, 0)) return;
    }
    if (column_count_ < 2 || row_count_ < column_count_) return;
    const bool is_cholesky_factor = mark_if_constant(std::less<>(), 0);
    if (row_count_ > column_count_) return;
    if (is_cholesky_factor) {
      mark_if_constant([](std::size_t row, std::size_t column) { return row == 0 && column == 0; }, 1);
    } else {
      mark_if_constant(std::equal_to<>(), 1);  // a correlation matrix
    }
  }

 private:
  /// Marks the elements that `is_selected(row, column)` in each matrix, if all of them are constant at `value`.
  bool mark_if_constant(const std::function<bool(std::size_t, std::size_t)>& is_selected, double value) {
    std::vector<std::size_t> selected;
    for (std::size_t i = 0; i < elements_.size(); ++i) {
      if (!is_selected(i / column_count_ % std::max<std::size_t>(row_count_, 1), i % column_count_)) continue;
      if (!is_constant_at(*elements_[i], value)) return false;
      selected.push_back(i);
    }
    for (const std::size_t i : selected) freedoms_[i] = Freedom::kFixed;
    return true;
  }

  /// 0 for a vector.
  std::size_t row_count_;
  std::size_t column_count_;
  std::span<const Diagnosis* const> elements_;
  std::span<Freedom> freedoms_;
};

}  // namespace

bool has_never_moved(const Diagnosis& diagnosis) {
  const double range = diagnosis.maximum - diagnosis.minimum;
  return diagnosis.summary.is_constant ||
         (diagnosis.has_few_values && range <= kMaxRoundingRange * std::abs(diagnosis.maximum));
}

std::vector<Freedom> classify_parameters(std::span<const Diagnosis* const> parameters,
                                         std::span<const Variable> variables) {
  std::vector<Freedom> all_freedoms(parameters.size(), Freedom::kUnknown);
  // Chains that never left their initial values of 0 and 1 would match a constrained type too.
  const bool can_infer = !std::ranges::all_of(parameters, [](const Diagnosis* d) { return has_never_moved(*d); });
  std::size_t offset = 0;
  for (const Variable& variable : variables) {
    if (variable.role != Variable::Role::kParameter) continue;
    if (variable.size() > parameters.size() - offset) break;
    const auto freedoms = std::span(all_freedoms).subspan(offset, variable.size());
    if (variable.fixed_elements) {
      std::ranges::fill(freedoms, Freedom::kFree);
      for (const std::size_t i : *variable.fixed_elements) {
        if (i < freedoms.size()) freedoms[i] = Freedom::kFixed;
      }
    } else {
      for (std::size_t i = 0; i < variable.lower.size(); ++i) {
        if (variable.lower[i] == variable.upper[i]) freedoms[i] = Freedom::kFixed;
      }
      if (can_infer && !variable.shape.empty()) {
        ConstraintMatcher(variable.shape, parameters.subspan(offset, freedoms.size()), freedoms).mark_fixed_elements();
      }
    }
    offset += freedoms.size();
  }
  return all_freedoms;
}

}  // namespace lockstep::diagnostics
