// The rewrites of a loop that follow differentiation.
#pragma once

#include "compiler/loop.hpp"

namespace lockstep::compiler {

/// Replaces `node` by the input node `input`.
struct Substitution {
  NodeId node = 0;
  NodeId input = 0;
};

/// Expands functions, turns repeated division into multiplication, and fills in `required_for` and `is_invariant`.
/// An exact loop keeps its functions and divisions.
Loop lower_loop(const Loop& source, Substitution substitution = {});

}  // namespace lockstep::compiler
