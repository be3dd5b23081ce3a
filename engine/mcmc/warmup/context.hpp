// What the phases of warm-up share: the problem, the chains, the tuning so far, and the report.
#pragma once

#include <cstddef>
#include <memory>
#include <utility>

#include "mcmc/adaptation/thinning.hpp"
#include "mcmc/warmup.hpp"
#include "mcmc/warmup/ensemble.hpp"
#include "mcmc/warmup/tuning.hpp"

namespace lockstep::mcmc {

class WarmupContext {
 public:
  /// `request` and `communicator` must outlive the context.
  WarmupContext(Parameterisation parameterisation, const WarmupRequest& request, Communicator& communicator);

  Ensemble ensemble;
  Tuning tuning;
  /// These describe the latest window that `measure_window` was called on.
  WindowStatistics statistics;
  Performance performance;
  SamplerReport report;

  // The problem.

  const WarmupRequest& get_request() const { return *request_; }
  const SamplerOptions& get_options() const { return request_->options; }
  /// The sampler that the options name or imply, which may be `automatic`.
  SamplerKind get_requested_sampler() const;
  const Parameterisation& get_parameterisation() const { return workspaces_->get_parameterisation(); }
  const target::Target& get_target() const { return get_parameterisation().get_target(); }
  std::size_t get_dimension() const { return get_target().get_dimension(); }
  WorkspacePool& get_workspaces() { return *workspaces_; }
  std::unique_ptr<WorkspacePool> release_workspaces() && { return std::move(workspaces_); }
  Communicator& get_communicator() const { return *communicator_; }

  // The chains.

  /// Returns a block with all lanes active, at the origin, and with the random streams of block `block_index`.
  ScheduledBlock make_block(std::size_t block_index) const;
  /// The steps of each chain so far.
  std::size_t get_step_count() const { return report.history.empty() ? 0 : report.history.back().step_count; }
  /// The steps that a warm-up of fixed length has left, or the largest size_t.
  std::size_t get_remaining_step_count() const;
  /// Shortens `plan` to the remaining steps, and opens it. Returns false if too few remain.
  bool open_window(WindowPlan plan);
  /// Runs one round of the open window and adds it to the history. Returns its statistics, summed over the blocks.
  /// An exception leaves the context unchanged.
  TransitionStatistics run_round();
  void measure_window();

  // The tuning.

  LocalKernelTraits get_local_traits() const { return tuning.get_local_adapter().get_traits(get_target()); }
  void set_local_adapter(Tuning::AnyLocalAdapter adapter);
  Thinning choose_thinning(const Performance& candidate) const;

  // The report.

  void add_issue(WarmupIssueKind kind, std::size_t coordinate, double measured_value);
  /// Whether an issue invalidates the run, so that further tuning would be wasted.
  bool is_run_invalid() const { return report.has_issue(IssueSeverity::kInvalidatesRun); }

  /// Reading replaces the parameterisation by the stored one.
  void visit_fields(serialisation::Archive& archive);

 private:
  std::unique_ptr<WorkspacePool> workspaces_;
  const WarmupRequest* request_;
  Communicator* communicator_;
};

}  // namespace lockstep::mcmc
