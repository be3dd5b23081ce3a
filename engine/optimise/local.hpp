// Local maximisation of a separate problem in each lane, by quasi-Newton steps.
#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <span>
#include <vector>

#include "optimise/lbfgs.hpp"
#include "simd/lanes.hpp"
#include "target/target.hpp"

namespace lockstep::optimise {

struct LocalOptions {
  /// If false, the gradient is computed by central differences.
  bool has_gradient = true;
  std::size_t max_iteration_count = 1000;
  /// A lane has converged when it expects to gain less log density than this.
  double tolerance = 1e-10;
  /// With several starts, a path is pruned once it has had more evaluations than the first of these, and its log
  /// density is further than the second below that of a converged path.
  std::size_t min_evaluations_before_pruning = std::numeric_limits<std::size_t>::max();
  double pruning_log_density_gap = 0;

  /// A path records its iterate at this iteration, and then at geometrically growing intervals, because the iterates
  /// change ever more slowly.
  double first_recorded_iteration = 2;
  double recording_growth_factor = 1.6;
  /// The step of central differences in standard deviations. It is about the cube root of the machine epsilon, which
  /// balances the errors of truncation and rounding.
  double difference_step = 1e-5;
  /// The least step relative to the coordinate, which keeps three digits of the step after rounding.
  double min_relative_difference_step = 1e-13;
  LbfgsOptions lbfgs;
};

struct LocalResult {
  simd::Lanes log_density{};
  /// The lanes that stopped at a maximum, and not at the iteration limit or without a finite density.
  simd::Mask converged_lanes = 0;
  /// The number of calls of the evaluator.
  std::uint64_t evaluation_count = 0;
};

/// Maximises from each active lane of `position`, in place. The evaluator may give each lane its own function.
LocalResult maximise(target::Evaluator& evaluator, simd::LaneVector& position, simd::Mask active,
                     const LocalOptions& options = {});

struct OptimisationPath {
  /// The recorded iterates.
  std::vector<Iterate> iterates;
  Iterate final_iterate;
  bool has_converged = false;
};

/// Maximises one function from each of `starts`. A lane that has finished takes the next start.
std::vector<OptimisationPath> maximise_from_starts(target::Evaluator& evaluator,
                                                   std::span<const std::vector<double>> starts,
                                                   const LocalOptions& options);

/// Forwards to another evaluator, and counts the calls and the active points.
class CountingEvaluator final : public target::Evaluator {
 public:
  explicit CountingEvaluator(target::Evaluator& inner) : inner_(inner) {}
  void evaluate(const simd::Lanes* position, simd::Lanes* log_density, simd::Lanes* gradient,
                simd::Mask active) override;
  void set_fatal_errors_enabled(bool enabled) override { inner_.set_fatal_errors_enabled(enabled); }

  std::uint64_t get_call_count() const { return call_count_; }
  std::uint64_t get_point_count() const { return point_count_; }

 private:
  target::Evaluator& inner_;
  std::uint64_t call_count_ = 0;
  std::uint64_t point_count_ = 0;
};

}  // namespace lockstep::optimise
