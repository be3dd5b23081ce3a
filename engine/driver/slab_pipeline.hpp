// Schedules the filling and the writing of slabs, so that they overlap within a bounded number of buffers.
#pragma once

#include <cstddef>
#include <functional>

#include "io/storage/layout.hpp"

namespace lockstep::driver {

struct SlabPipeline {
  std::size_t block_count = 0;
  std::size_t draws_per_slab = 1;
  /// Slab k is in buffer k % `buffer_count`.
  std::size_t buffer_count = 1;
  /// Makes `draws` of one block, all in one slab. The calls for one block come in order, one at a time.
  std::function<void(std::size_t block, storage::Range draws)> fill;
  /// Writes a slab that every block has filled to its end. These calls come in order, one at a time.
  std::function<void(std::size_t slab)> write;

  /// Advances every block through `draws`, in parallel. No block waits for another while a buffer is free.
  /// The first exception ends the pipeline, and reaches the caller.
  void run(storage::Range draws) const;
};

}  // namespace lockstep::driver
