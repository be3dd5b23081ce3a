// Approximate diagnostics of elements that have too many draws to sort in memory.
#pragma once

#include <cstddef>
#include <vector>

#include "diagnostics/diagnosis.hpp"

namespace lockstep::diagnostics {

/// Reads `element_count` consecutive elements twice, in blocks, in about `memory_bytes`.
std::vector<Diagnosis> diagnose_streaming(const Draws& draws, std::size_t first_element, std::size_t element_count,
                                          const DiagnosisRequest& request, std::size_t memory_bytes);

}  // namespace lockstep::diagnostics
