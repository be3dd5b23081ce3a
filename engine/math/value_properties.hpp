// A static analysis of traced values, which proves domain checks redundant.
#pragma once

#include <cstdint>
#include <lockstep/real.hpp>
#include <vector>

namespace lockstep::math {

/// What a traced value may be on a set of parameter values of positive measure, in exact arithmetic. So exp(x) is
/// neither zero nor infinite, although it can underflow and overflow, while max(x, 0) may be zero.
struct ValueProperties {
  bool may_be_negative : 1 = false;
  bool may_exceed_one : 1 = false;
  bool may_be_zero : 1 = false;
  bool may_be_infinite : 1 = false;
  bool may_be_nan : 1 = false;
  /// The value may be locally constant, and so may equal a bound exactly.
  bool may_be_constant : 1 = false;
};

/// Analyses each node of the graph that is being recorded once, in the order of creation.
class ValueAnalysis {
 public:
  ValueProperties get_properties(Real x);
  /// Records that the traced value `x` lies strictly between `lower` and `upper`.
  void declare_bounds(Real x, double lower, double upper);

 private:
  ValueProperties analyse_node(std::uint32_t node_id);
  ValueProperties analyse_list(std::uint32_t list_id);

  std::vector<ValueProperties> node_properties_;
  /// The rows of a matrix product share one list of operands.
  std::uint32_t cached_list_id_ = ~std::uint32_t{0};
  ValueProperties cached_list_properties_;
};

}  // namespace lockstep::math
