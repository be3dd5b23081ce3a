// A run's draws as Eigen matrices. They are views of `Run::view()`, and valid while a copy of the run exists.
#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <string_view>

#include "lockstep/run.hpp"

namespace lockstep {

using DrawsView = Eigen::Map<const Eigen::MatrixXd>;

/// One element, such as `c[2]`, with a row for each draw and a column for each chain.
inline DrawsView chains_of(const Run& run, std::string_view element) {
  return {run.view().data() + run.find_element_index(element) * run.chains() * run.draws(),
          static_cast<Eigen::Index>(run.draws()), static_cast<Eigen::Index>(run.chains())};
}

/// A row for each draw, chain after chain, and a column for each of `run.elements()`.
inline DrawsView draws_of(const Run& run) {
  return {run.view().data(), static_cast<Eigen::Index>(run.chains() * run.draws()),
          static_cast<Eigen::Index>(run.elements().size())};
}

/// The columns of `draws_of(run)` that belong to the variable or element `name`.
inline DrawsView draws_of(const Run& run, std::string_view name) {
  const auto variable = std::ranges::find(run.variables(), name, &Variable::name);
  const std::size_t row_count = run.chains() * run.draws();
  return {run.view().data() + run.find_element_index(name) * row_count, static_cast<Eigen::Index>(row_count),
          static_cast<Eigen::Index>(variable == run.variables().end() ? 1 : variable->size())};
}

}  // namespace lockstep
