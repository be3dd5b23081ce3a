// The bytecode interpreter.
#pragma once

#include "backend/opcode.hpp"
#include "simd/lanes.hpp"

namespace lockstep::backend {

/// The slots of `bytecode` are indices into `memory`.
void interpret_bytecode(const Bytecode& bytecode, simd::Lanes* memory);

}  // namespace lockstep::backend
