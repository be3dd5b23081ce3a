// The fields of a run's state, for the serialiser.
#include "driver/run_state.hpp"

#include "mcmc/sampler.hpp"
#include "serialisation/archive.hpp"
#include "serialisation/lanes.hpp"

namespace lockstep::driver {
namespace {

/// Version 1 was a memory layout. The state of the chains has a version of its own.
constexpr serialisation::Format kRunStateFormat{"run state", 2};

}  // namespace

void visit_fields(serialisation::Archive& archive, RejectionRunLengths& lengths) {
  archive.field("current", lengths.current);
  archive.field("longest", lengths.longest);
}

void visit_fields(serialisation::Archive& archive, PreviousTotals& totals) {
  archive.field("activity", totals.activity);
  archive.field("nan_count", totals.nan_count);
  archive.field("evaluation_count", totals.evaluation_count);
  archive.field("warmup_round_count", totals.warmup_round_count);
}

void visit_fields(serialisation::Archive& archive, RunState& state) {
  archive.field("is_warming_up", state.is_warming_up);
  archive.field("chains", state.chains);
  archive.field("stopping_rule", state.stopping_rule);
  archive.field("rejection_runs", state.rejection_runs);
  archive.field("previous_totals", state.previous_totals);
}

mcmc::Bytes encode_run_state(const RunState& state) { return serialisation::encode_document(kRunStateFormat, state); }

std::optional<RunState> decode_run_state(std::span<const std::byte> bytes) {
  if (!serialisation::has_format(bytes, kRunStateFormat)) return {};
  RunState state;
  serialisation::decode_document(kRunStateFormat, bytes, state);
  if (!mcmc::can_restore(state.chains)) return {};
  return state;
}

}  // namespace lockstep::driver
