// The state of the chains of one block, which make each transition together.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "simd/lanes.hpp"
#include "simd/random.hpp"

namespace lockstep::serialisation {
class Archive;
}

namespace lockstep::mcmc {

/// The number of blocks that hold `chain_count` chains.
inline std::size_t get_block_count(std::size_t chain_count) { return (chain_count + simd::kLanes - 1) / simd::kLanes; }

/// Sums over a number of steps.
struct TransitionStatistics {
  /// The sum of the acceptance probabilities of each chain.
  simd::Lanes acceptance_sum{};
  simd::Lanes divergence_count{};
  /// The proposals that were rejected because their density was NaN.
  simd::Lanes nan_count{};
  /// The trajectories that ended outside the support without diverging.
  simd::Lanes out_of_support_count{};

  // The remaining counts are for one chain, and equal for all chains of a block.
  std::uint64_t step_count = 0;
  std::uint64_t evaluation_count = 0;
  /// The counted work of the target and the kernels, in the units of target::CostModel.
  double work = 0;

  TransitionStatistics& operator+=(const TransitionStatistics& other);
  void visit_fields(serialisation::Archive& archive);
};

/// One proposal whose density was NaN, from which the target can name the responsible statement.
struct NanExample {
  bool is_set = false;
  std::vector<double> position;

  /// Records `lane` of `proposal`, unless an example is set or that point is not finite.
  void record(const simd::LaneVector& proposal, std::size_t lane);
  void visit_fields(serialisation::Archive& archive);
};

/// Lane i of block b is chain 16 b + i. Lanes that are not `active` hold arbitrary finite positions.
struct Block {  // NOLINT(clang-analyzer-optin.performance.Padding): there are few instances
  simd::Mask active_lanes = 0;
  /// In unconstrained coordinates.
  simd::LaneVector position;
  simd::Lanes log_density{};
  simd::Random random;
  /// The number of steps since the start of warm-up. Choices that all lanes share are functions of it.
  std::uint64_t iteration_index = 0;
  /// The statistics of the steps that produced the latest stored draw.
  TransitionStatistics latest_statistics;
  /// The statistics of all steps since the end of warm-up.
  TransitionStatistics total_statistics;
  NanExample nan_example;

  void visit_fields(serialisation::Archive& archive);
};

}  // namespace lockstep::mcmc
