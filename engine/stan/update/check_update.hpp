// Verifies that updating a posterior with new data equals one fit of all rows.
#pragma once

#include <cstdint>
#include <lockstep/data.hpp>
#include <lockstep/model.hpp>
#include <vector>

namespace lockstep::stan {

struct Program;

struct UpdateRequest {
  /// The last data set of the earlier run, and the new one. Both must be results of `select_data`.
  Data earlier;
  Data next;
  /// The seed of `transformed data`.
  std::uint64_t seed = 0;
  Split split;
  /// Whether `next` has values that were carried over from `earlier`, and not given by the user.
  bool has_carried_values = false;
  /// Draws of the earlier posterior: the constrained elements of all parameters.
  std::vector<std::vector<double>> draws;
};

/// `model` is the updated model of `program`. Throws Error, with the line, unless the prior is the same for both data
/// sets and the likelihood does not depend on how their rows are grouped.
void check_update(const Program& program, const Model& model, const UpdateRequest& request);

}  // namespace lockstep::stan
