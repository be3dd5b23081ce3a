// Ranges that hold by construction, and the conditions that vectors and matrices are checked against.
#include "math/context.hpp"

#include <algorithm>

#include "graph/graph.hpp"
#include "math/linear_algebra.hpp"

namespace lockstep::math {

void Context::declare_range(Real x, Interval range) {
  if (x.is_known() || (range.lower == -kInf && range.upper == kInf)) return;
  declared_ranges_[graph::get_node_id(x)] = range;
  value_analysis_.declare_bounds(x, range.lower, range.upper);
}

Interval Context::get_range(Real x) const {
  if (x.is_known()) return {x.value(), x.value()};
  const auto declared = declared_ranges_.find(graph::get_node_id(x));
  if (declared != declared_ranges_.end()) return declared->second;
  const ValueProperties properties = get_properties(x);
  return {properties.may_be_negative ? -kInf : 0, properties.may_exceed_one ? kInf : 1};
}

void Context::declare_simplex(std::span<const Real> x) {
  for (std::size_t i = 0; i < x.size(); ++i) {
    if (x[i].is_known()) return;
    declare_range(x[i], {0, 1});
    simplex_links_.emplace(i == 0 ? 0 : graph::get_node_id(x[i - 1]), graph::get_node_id(x[i]));
  }
  simplex_links_.emplace(graph::get_node_id(x.back()), 0);
}

bool Context::is_declared_simplex(std::span<const Real> x) const {
  // A simplex is stored as the links of a chain from node 0 to node 0.
  std::uint32_t previous = 0;
  for (const Real element : x) {
    if (element.is_known() || !simplex_links_.contains({previous, graph::get_node_id(element)})) return false;
    previous = graph::get_node_id(element);
  }
  return simplex_links_.contains({previous, 0});
}

std::vector<Real> Context::compute_cholesky_factor(std::span<const Real> matrix, std::size_t n) {
  if (!std::ranges::equal(matrix, cached_matrix_, graph::are_identical)) {
    cached_factor_ = cholesky(matrix, n);
    if (n > 0) cached_factor_.back() += make_guard(is_symmetric(matrix, n));
    cached_matrix_.assign(matrix.begin(), matrix.end());
  }
  return cached_factor_;
}

Real is_symmetric(std::span<const Real> matrix, std::size_t n) {
  Real is_valid = 1;
  for (std::size_t i = 0; i < n; ++i) {
    for (std::size_t j = 0; j < i; ++j) {
      const Real a = matrix[i * n + j];
      const Real b = matrix[j * n + i];
      if (!graph::are_identical(a, b)) is_valid = is_valid && abs(a - b) <= kConstraintTolerance * max(abs(a), 1);
    }
  }
  return is_valid;
}

Real is_simplex(std::span<const Real> x) {
  Real is_valid = abs(sum(x) - 1) <= kConstraintTolerance;
  for (const Real element : x) is_valid = is_valid && element >= 0;
  return is_valid;
}

Real is_ordered(std::span<const Real> x) {
  Real is_valid = 1;
  for (std::size_t i = 1; i < x.size(); ++i) is_valid = is_valid && x[i - 1] < x[i];
  return is_valid;
}

}  // namespace lockstep::math
