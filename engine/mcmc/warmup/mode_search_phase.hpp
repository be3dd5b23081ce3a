// The phase that finds the modes, places the chains, and sets the initial metric and local kernel. It runs no window.
#pragma once

#include <cstddef>
#include <limits>
#include <optional>
#include <utility>
#include <vector>

#include "mcmc/adaptation/mode_search.hpp"
#include "mcmc/warmup/context.hpp"
#include "mcmc/warmup/phase.hpp"

namespace lockstep::mcmc {

struct ChainInitialisationOptions {
  /// Warm-up runs this many full blocks, whatever the chain count: 32 to 64 chains estimate the tuning well enough.
  std::size_t min_block_count = 2;
  std::size_t max_block_count = 4;
  /// A typical point lies at most `typical_depth` + d + `typical_depth_per_root_dimension` √d below its mode's log
  /// density. That is about twice the depth of a normal, whose mean is d / 2 and whose standard deviation is √(d / 2).
  double typical_depth = 5;
  double typical_depth_per_root_dimension = 3;
  /// The chains of an earlier run are kept if all of them are within this many such depths.
  double max_inherited_depth_factor = 3;
  /// A draw from a region that is not typical has its offset multiplied by this factor, up to this many times. The
  /// change of sign finds the support when the mode is on its boundary.
  double offset_shrink_factor = -0.5;
  int max_attempt_count = 16;
  /// A chain this far above the highest known log density has found another mode. It exceeds the optimiser's error.
  double min_log_density_excess = 2;
};

class ModeSearchPhase final : public Phase {
 public:
  /// Places the chains at those of the earlier run in the request, if any, for `start` to keep if they are typical.
  void inherit_earlier_run(WarmupContext& context);
  /// Adds `points`, in the coordinates of the next context, to the initial points of the next search.
  void set_extra_initial_points(Points points) { extra_initial_points_ = std::move(points); }
  /// Returns a draw of the latest window that is above every known mode, if there is time for another search.
  std::optional<std::vector<double>> find_higher_density_point(const WarmupContext& context) const;

  PhaseOutcome start(WarmupContext& context, PhaseOutcome cause) override;
  void visit_fields(serialisation::Archive& archive) override;

 private:
  struct InheritedTuning {
    optimise::Metric metric;
    Kernel local_kernel;

    void visit_fields(serialisation::Archive& archive);
  };

  /// Returns whether the chains are still those of an earlier run.
  bool search_and_place_chains(WarmupContext& context, PhaseOutcome cause);

  std::optional<InheritedTuning> inherited_tuning_;
  Points extra_initial_points_;
  /// Infinite unless a chain above this log density is to cause another search.
  double max_mode_log_density_ = std::numeric_limits<double>::infinity();
};

}  // namespace lockstep::mcmc
