// Reduces the start-up time. A run of a small model takes about 30 ms in all, so each millisecond counts.
#pragma once

namespace lockstep::cli {

/// Makes malloc keep freed memory, and start the heap on huge pages. Page faults take a tenth of a short run otherwise.
void prepare_heap();

}  // namespace lockstep::cli
