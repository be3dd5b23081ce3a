// The blocks of a program, in execution order.
#pragma once

#include <cstdint>
#include <lockstep/data.hpp>
#include <string>
#include <vector>

#include "stan/run/interpreter.hpp"

namespace lockstep::stan {

/// Checks `data` against the data block, and returns the variables that it declares.
Data select_data(const Program& program, const Data& data);

/// The state of a program after `transformed data`.
struct DataState {
  std::vector<VariableState> globals;
  std::vector<std::string> warnings;
};

/// `selected` must be a result of `select_data`.
DataState run_data_blocks(const Program& program, const Data& selected, std::uint64_t seed);

/// Runs the remaining blocks as far as `builder` needs them. This is the definition of the model.
void run_model_blocks(const Program& program, const DataState& state, Builder& builder);

}  // namespace lockstep::stan
