// exp and log as inline vector IR. LLVM's own intrinsics would become a scalar call for each lane.
#pragma once

#include "backend/vector_ir.hpp"

namespace lockstep::backend {

// Both are valid on the whole range, with zeros, subnormals, infinities and NaN. Their error is under 3 units in the
// last place.
VectorValue emit_exp(VectorIr& ir, const VectorValue& x);
VectorValue emit_log(VectorIr& ir, const VectorValue& x);

}  // namespace lockstep::backend
