// The metric and the adapters of the kernels in use, and the schedule that composes those kernels.
#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <utility>
#include <variant>

#include "mcmc/adaptation/hmc_adapter.hpp"
#include "mcmc/adaptation/mode_jump_adapter.hpp"
#include "mcmc/adaptation/random_walk_adapter.hpp"
#include "mcmc/adaptation/tempering_adapter.hpp"
#include "mcmc/kernels/schedule.hpp"

namespace lockstep::mcmc {

/// The independence proposals that precede each step of the local kernel.
struct IndependenceSteps {
  /// One of this many steps is defensive.
  static constexpr std::size_t kDefensivePeriod = 10;

  IndependenceKernel kernel;
  std::optional<DefensiveKernel> defensive_kernel;
  std::size_t step_count = 0;

  void visit_fields(serialisation::Archive& archive);
};

class Tuning {
 public:
  /// Each alternative derives from LocalKernelAdapter.
  using AnyLocalAdapter = std::variant<RandomWalkAdapter, CustomProposalAdapter, HmcAdapter>;

  optimise::Metric metric;
  ModeJumpAdapter mode_jump;
  /// Whether the options or the mixing between modes call for tempering, which starts after step-size adaptation.
  bool requires_tempering = false;
  std::optional<TemperingAdapter> tempering;
  std::optional<IndependenceSteps> independence;

  LocalKernelAdapter& get_local_adapter();
  const LocalKernelAdapter& get_local_adapter() const;
  /// Returns null unless the local adapter has exactly this type.
  template <class Adapter>
  const Adapter* find_local_adapter() const {
    return std::get_if<Adapter>(&local_adapter_);
  }
  /// Replaces the local kernel, and gives each of `blocks` its state.
  void set_local_adapter(AnyLocalAdapter adapter, std::span<ScheduledBlock> blocks);

  /// Lists the cycle of steps, with the current parameters of each kernel.
  Schedule make_schedule() const;

  void visit_fields(serialisation::Archive& archive);

 private:
  AnyLocalAdapter local_adapter_;
};

}  // namespace lockstep::mcmc
