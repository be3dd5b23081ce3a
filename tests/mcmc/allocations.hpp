// Counts this program's allocations.
#pragma once

#include <cstddef>

namespace lockstep::mcmc {

/// The number of allocations that the calling thread has made.
std::size_t get_allocation_count();

}  // namespace lockstep::mcmc
