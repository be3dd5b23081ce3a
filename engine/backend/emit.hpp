// The translation of a loop to a function in LLVM's IR.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

#include "compiler/loop.hpp"
#include "simd/lanes.hpp"

namespace lockstep::backend {

/// Runs `row_count` rows, at least one, upwards from `first_row`, or downwards for a reverse loop. `requested` is an
/// OutputMask.
using LoopFunction = void (*)(const std::byte* first_row, std::size_t row_count, simd::Lanes* values,
                              simd::Lanes* adjoints, simd::Lanes* tiles, std::uint32_t requested);

/// Returns the definition of a LoopFunction for the rows of `table`, with registers of `vector_width` doubles.
std::string emit_loop(const compiler::Loop& loop, const compiler::Table& table, const std::string& name,
                      int vector_width);

}  // namespace lockstep::backend
