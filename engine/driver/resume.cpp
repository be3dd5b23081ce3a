// Continues a run from its file: exactly if this release wrote the checkpoint, and otherwise after a new warm-up.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "driver/campaign.hpp"
#include "driver/initial_points.hpp"
#include "driver/rank_consistency.hpp"
#include "driver/run_options.hpp"
#include "driver/storage_check.hpp"
#include "lockstep/error.hpp"
#include "lockstep/sample.hpp"
#include "simd/random.hpp"

namespace lockstep {
namespace driver {
namespace {

/// Calls `action`, and names `file` in the message of its Error.
template <class Action>
auto with_file_context(const std::filesystem::path& file, Action action) {
  try {
    return action();
  } catch (const Error& error) {
    throw Error(fmt::format("{} cannot be resumed: {}", file.string(), error.what()));
  }
}

/// The variables that the run stores, and their map.
model::Quantities get_stored_quantities(const model::ModelCore& model, const storage::Header& header) {
  std::vector<std::string> derived_names;
  for (const Variable& variable : header.variables) {
    if (variable.role != Variable::Role::kParameter) derived_names.push_back(variable.name);
  }
  model::Quantities quantities = model.make_quantities(&derived_names);
  if (!are_same_variables(quantities.variables, header.variables)) {
    throw Error("it is a run of another model: the variables differ");
  }
  return quantities;
}

// Draws of two densities in one chain would be wrong without any sign, so the density must be the stored one.
[[noreturn]] void throw_density_mismatch(double stored_log_density, double log_density) {
  throw Error(
      fmt::format("it is a run of another model, or of other data: at a chain's last position, the log "
                  "density was {} and is now {}",
                  stored_log_density, log_density));
}

void check_density_at_block(const target::Target& target, const mcmc::Block& block) {
  simd::Lanes log_density{};
  target.make_evaluator()->evaluate(block.position.data(), &log_density, nullptr, block.active_lanes);
  for (std::size_t lane = 0; lane < simd::kLanes; ++lane) {
    const double stored = block.log_density[lane];
    if ((block.active_lanes >> lane & 1U) == 0 || !std::isfinite(stored)) continue;
    if (!is_same_log_density(stored, log_density[lane])) throw_density_mismatch(stored, log_density[lane]);
  }
}

// A stored draw near a bound has lost digits of its unconstrained coordinates, so a minority of mismatches is expected.
void check_density_at_last_draws(const model::ModelCore& model, const LastDraws& last_draws) {
  const std::vector<double> log_densities = evaluate_log_densities(model.get_target(), last_draws.points);
  std::vector<std::size_t> mismatches;
  for (std::size_t index = 0; index < log_densities.size(); ++index) {
    if (!is_same_log_density(last_draws.stored_log_densities[index], log_densities[index])) mismatches.push_back(index);
  }
  if (2 * mismatches.size() > log_densities.size() && has_invertible_constraints(model)) {
    throw_density_mismatch(last_draws.stored_log_densities[mismatches[0]], log_densities[mismatches[0]]);
  }
}

/// Applies the goal of `options` to `status`. Returns whether the stored stopping rule still applies.
bool update_goal(const RunOptions& options, std::size_t stored_draw_count, storage::Status& status) {
  if (options.draws && *options.draws < stored_draw_count) {
    throw InvalidOptionError(
        "draws", std::to_string(*options.draws),
        fmt::format("be at least {}: it includes the draws of each chain that the run already has", stored_draw_count));
  }
  const bool is_new_goal =
      (options.ess || options.draws) && (options.ess != status.goal_ess || options.draws != status.goal_draw_count);
  if (is_new_goal) {
    status.goal_ess = options.ess;
    status.goal_draw_count = options.draws;
  }
  return !std::exchange(status.is_finished, false) && !is_new_goal;
}

/// The request of the run's first warm-up or, once it has draws, of one that starts from the last of them.
mcmc::WarmupRequest make_resumed_request(const Run& run, const storage::Header& header, const model::ModelCore& model) {
  mcmc::WarmupRequest request = make_warmup_request(header);
  if (run.draws() == 0) return request;
  LastDraws last_draws = read_last_draws(run, model);
  check_density_at_last_draws(model, last_draws);
  if (!last_draws.points.empty()) request.initial_points.clear();
  request.previous_draws = std::move(last_draws.points);
  // The file has one thinning interval. The run's own seed would repeat the random streams of the stored draws.
  request.options.thin = run.get_metadata().thin;
  request.seed = simd::derive_seed(request.seed, run.draws());
  return request;
}

/// Prepares `checkpoint` for a new warm-up after `stored_draw_count` draws, and returns the totals to add to.
PreviousTotals prepare_retuning(storage::Checkpoint& checkpoint, std::size_t stored_draw_count) {
  storage::Status& status = checkpoint.status;
  status.draw_count = stored_draw_count;
  if (stored_draw_count == 0) status.tuning.reset();
  return {status.chain_statistics, status.nan_rejection_count, status.metadata.evaluations.value_or(0),
          checkpoint.history.size()};
}

Result resume_from_file(const std::filesystem::path& file, const Model* given_model,
                        const std::shared_ptr<const Proposal>& proposal, ExecutionContext& context) {
  check_same_build(context, "resume");
  const RunOptions& options = context.get_options();
  const auto store = context.is_root_rank() ? storage::reopen_run_file(storage::open_locked(file)) : nullptr;
  const Run run = store ? Run(store) : Run::open(file);
  storage::Header header = run.get_reader().get_contents().header;
  storage::Checkpoint checkpoint = run.get_reader().get_contents().checkpoint;
  check_same_bytes(context, "the run file", checkpoint.state);
  const bool keeps_stopping_rule = update_goal(options, run.draws(), checkpoint.status);
  std::optional<RunState> state = with_file_context(file, [&] { return decode_run_state(checkpoint.state); });
  context.get_timer().add_phase_seconds(checkpoint.status.metadata.seconds);

  if (header.settings.has_custom_proposal != (proposal != nullptr)) {
    throw UsageError(fmt::format("{0} was run {1} a custom proposal, and must be resumed {1} one", file.string(),
                                 header.settings.has_custom_proposal ? "with" : "without"));
  }
  header.settings.sampler.custom_proposal = proposal;
  const Model model = given_model != nullptr ? *given_model : load_model(run);
  const target::Target& target = model.get_core().get_target();
  const auto quantities = with_file_context(file, [&] { return get_stored_quantities(model.get_core(), header); });
  check_same_model(context, model.get_core(), header.settings.initial_points);
  check_same_options(context, header, checkpoint.status);
  if (store) check_available_storage(*store, checkpoint.status, options.hooks);

  PreviousTotals previous_totals = state ? state->previous_totals : prepare_retuning(checkpoint, run.draws());
  Campaign campaign(context, {target, *quantities.map, header, store, nullptr, run.draws()}, std::move(checkpoint),
                    std::move(previous_totals));
  if (!state || state->is_warming_up) {
    mcmc::Warmup warmup = with_file_context(file, [&] {
      const mcmc::WarmupRequest request = make_resumed_request(run, header, model.get_core());
      return state ? mcmc::Warmup::restore(target, request, context, state->chains)
                   : mcmc::Warmup(target, request, context);
    });
    return state ? campaign.run_from_warmup(std::move(warmup)) : campaign.run_with_retuning(std::move(warmup));
  }
  mcmc::Sampler sampler = with_file_context(file, [&] {
    auto restored = mcmc::Sampler::restore(target, header.settings.sampler, context, state->chains);
    if (store) restored.visit_block(0, [&](const mcmc::Block& block) { check_density_at_block(target, block); });
    return restored;
  });
  return campaign.run_from_sampler(std::move(sampler), keeps_stopping_rule ? state->stopping_rule : std::nullopt,
                                   std::move(state->rejection_runs));
}

Result resume_run(const std::filesystem::path& file, const Model* given_model,
                  const std::shared_ptr<const Proposal>& proposal, const RunOptions& options) {
  validate_run_options(options);
  return ExecutionContext::execute(
      options, [&](ExecutionContext& context) { return resume_from_file(file, given_model, proposal, context); });
}

}  // namespace
}  // namespace driver

Result resume(const std::filesystem::path& file, const RunOptions& options) {
  return driver::resume_run(file, nullptr, nullptr, options);
}

Result resume(const Model& model, const std::filesystem::path& file, const RunOptions& options,
              const std::shared_ptr<const Proposal>& proposal) {
  return driver::resume_run(file, &model, proposal, options);
}

}  // namespace lockstep
