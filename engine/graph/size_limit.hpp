// The limits on the size of a graph, which refuse a model before it exhausts the memory.
#pragma once

#include <cstddef>
#include <lockstep/error.hpp>

namespace lockstep::graph {

inline constexpr std::size_t kMaxNodeCount = 200'000'000;
/// The coefficients of all matrix products together.
inline constexpr std::size_t kMaxCoefficientCount = 1'000'000'000;
/// A graph checks its node count each time that it has grown by this many nodes.
inline constexpr std::size_t kNodeCheckInterval = 1'000'000;

class SizeLimitError : public Error {
 public:
  using Error::Error;
};

/// Throws SizeLimitError if `node_count` exceeds kMaxNodeCount, or if a graph of that size cannot be compiled in the
/// memory that this process may use.
void check_node_count(std::size_t node_count);
/// Throws SizeLimitError if `coefficient_count` exceeds kMaxCoefficientCount.
void check_coefficient_count(std::size_t coefficient_count);

/// Refuses a loop long before the recorded graph reaches its limit, by extrapolating a constant rate of growth.
class LoopGrowthMonitor {
 public:
  /// The loop must run all `iteration_count` iterations. Without a recording, the monitor does nothing.
  explicit LoopGrowthMonitor(std::size_t iteration_count);

  /// Call it after each iteration. Throws SizeLimitError.
  void record_iteration() {
    if (++completed_count_ == next_checkpoint_) check_projection();
  }

 private:
  void check_projection();

  std::size_t iteration_count_;
  std::size_t completed_count_ = 0;
  /// Checkpoints are at the powers of 2.
  std::size_t next_checkpoint_ = 1;
  std::size_t checkpoint_node_count_;
  /// The nodes added between the last two checkpoints.
  std::size_t previous_growth_ = 0;
};

}  // namespace lockstep::graph
