// A statement of generated quantities that cannot be traced, as one node that interprets it for each draw. The
// transformed parameters and the other statements then stay compiled.
#pragma once

#include "stan/run/interpreter.hpp"

namespace lockstep::stan {

/// Assigns the outputs of such a node to the variables that `s` writes. The program must outlive the graph's kernels.
void defer_statement(Interpreter& interpreter, const Statement& s);

}  // namespace lockstep::stan
