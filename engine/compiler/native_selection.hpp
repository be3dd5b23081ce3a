// The choice between machine code and bytecode for each group of expressions.
#pragma once

#include <span>
#include <vector>

#include "compiler/expression_groups.hpp"
#include "compiler/options.hpp"

namespace lockstep::compiler {

/// Returns for each of `groups` whether its loops become machine code. `has_outputs` is true for a kernel of outputs.
std::vector<bool> select_native_groups(const Graph& graph, std::span<const ExpressionGroup> groups, bool has_outputs,
                                       const Options& options);

}  // namespace lockstep::compiler
