// Sets up a new run.
#include "lockstep/sample.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <random>
#include <utility>

#include "driver/campaign.hpp"
#include "driver/initial_points.hpp"
#include "driver/rank_consistency.hpp"
#include "driver/run_options.hpp"
#include "driver/run_origin.hpp"
#include "driver/storage_check.hpp"
#include "lockstep/stan.hpp"
#include "parallel/parallel.hpp"

namespace lockstep {
namespace driver {
namespace {

std::uint64_t choose_seed(ExecutionContext& context, std::optional<std::uint64_t> requested_seed) {
  // A random seed has 32 bits, which are short to type and exact in any reader of JSON.
  const auto root_seed = context.broadcast<std::uint64_t>(requested_seed ? *requested_seed : std::random_device()());
  // A rank that was given another seed keeps it, so that the comparison of the options fails.
  return requested_seed.value_or(root_seed);
}

storage::Header make_header(const SampleOptions& options, const model::ModelCore& model,
                            const model::Quantities& quantities, storage::Settings settings) {
  settings.sampler = options.sampler;
  settings.has_custom_proposal = options.sampler.custom_proposal != nullptr;
  settings.tuning_ess = options.ess.value_or(kDefaultEss);
  settings.chain_count = options.chains ? *options.chains : choose_chain_count(settings.tuning_ess, model.get_target());
  if (!options.init.empty()) settings.initial_points = {model.unconstrain(options.init, true)};
  if (options.init_radius) {
    const std::size_t point_count =
        *options.init_radius == 0 ? 1 : std::min(settings.chain_count, kMaxInitialPointCount);
    settings.initial_points = draw_initial_points(model.get_target(), point_count, *options.init_radius, settings.seed);
  }
  const double expected_draw_count = options.draws ? static_cast<double>(*options.draws)
                                                   : settings.tuning_ess / static_cast<double>(settings.chain_count);
  const storage::Chunking chunking =
      storage::choose_chunking(quantities.variables, settings.chain_count, expected_draw_count);
  return {std::move(settings), quantities.variables, chunking, model.get_observed_names()};
}

/// Gives `request` the earlier run's sampler or, if this release cannot read that, its last draws. Both only shorten
/// warm-up, so a run may have neither. Returns whether it took the draws.
bool inherit_chains(const Run& earlier, const model::ModelCore& model, mcmc::WarmupRequest& request) {
  std::optional<RunState> state = decode_run_state(earlier.get_reader().get_contents().checkpoint.state);
  if (state && !state->is_warming_up) {
    request.earlier_checkpoint = std::move(state->chains);
  } else {
    request.previous_draws = read_last_draws(earlier, model).points;
  }
  return !request.previous_draws.empty();
}

std::unique_ptr<storage::Destination> claim_output(const SampleOptions& options, const RunOrigin& origin) {
  if (options.output.empty()) return nullptr;
  std::vector<std::filesystem::path> inputs = options.inputs;
  inputs.insert(inputs.end(), origin.input_files.begin(), origin.input_files.end());
  if (origin.earlier_run != nullptr) inputs.push_back(origin.earlier_run->file());
  return std::make_unique<storage::Destination>(options.output, options.if_exists, inputs);
}

std::shared_ptr<storage::Store> create_store(storage::InitialContents opening,
                                             const storage::Destination* destination) {
  return destination != nullptr ? storage::create_run_file(destination->file(), std::move(opening))
                                : storage::create_in_memory(std::move(opening));
}

void check_same_inputs(ExecutionContext& context, const SampleOptions& options, const model::ModelCore& model,
                       const storage::Header& header, const storage::Status& status,
                       const mcmc::WarmupRequest& request) {
  check_same_model(context, model, request.initial_points);
  check_same_options(context, header, status);
  check_same_bytes(context, "the output's name", std::as_bytes(std::span(options.output.native())));
  check_same_bytes(context, "the earlier run", request.earlier_checkpoint);
}

Result set_up_and_run(const RunOrigin& origin, const SampleOptions& options, ExecutionContext& context) {
  check_same_build(context, origin.earlier_run != nullptr ? "update" : "sample");
  const std::uint64_t seed = choose_seed(context, options.seed);
  const std::uint64_t model_seed =
      origin.earlier_run != nullptr ? origin.earlier_run->get_reader().get_contents().header.settings.model_seed : seed;
  const Model model = origin.make_model(model_seed);
  const model::ModelCore& core = model.get_core();
  const auto report_note = [&](std::string_view note) {
    if (context.is_root_rank() && options.hooks.message) options.hooks.message(note);
  };
  std::ranges::for_each(origin.notes, report_note);
  if (!core.get_data_sets().empty()) std::ranges::for_each(core.get_data_sets().back().notes(), report_note);

  const model::Quantities quantities = core.make_quantities(options.keep ? &*options.keep : nullptr);
  const storage::Header header =
      make_header(options, core, quantities, {.seed = seed, .model_seed = model_seed, .split = origin.split});
  storage::Status status{.goal_draw_count = options.draws, .metadata = {.seed = seed}};
  if (!options.draws) status.goal_ess = header.settings.tuning_ess;
  for (const auto& warnings : {origin.warnings, core.get_warnings(), quantities.warnings}) {
    status.warnings.insert(status.warnings.end(), warnings.begin(), warnings.end());
  }
  mcmc::WarmupRequest request = make_warmup_request(header);
  if (origin.earlier_run != nullptr && inherit_chains(*origin.earlier_run, core, request)) {
    report_note(
        "This release cannot reuse the earlier run's tuning, so the sampler is tuned again from its last draws.");
  }
  check_same_inputs(context, options, core, header, status, request);

  // Asking for their costs compiles the density and the map. The store is created meanwhile.
  const auto destination = context.is_root_rank() ? claim_output(options, origin) : nullptr;
  mcmc::Warmup warmup(core.get_target(), request, context);
  std::shared_ptr<storage::Store> store;
  parallel::for_each_index(context.is_root_rank() ? 3 : 2, [&](std::size_t task) {
    if (task == 0) core.get_target().get_traits();
    if (task == 1) quantities.map->get_cost();
    if (task == 2) store = create_store({header, core.get_source(), core.get_data_sets()}, destination.get());
  });
  const std::size_t chain_count = header.settings.chain_count;
  report_note(fmt::format("Running {} chain{} with seed {}.", chain_count, chain_count == 1 ? "" : "s", seed));
  if (store) check_available_storage(*store, status, options.hooks);
  Campaign campaign(context, {core.get_target(), *quantities.map, header, store, destination.get()},
                    {std::move(status)});
  return campaign.run_from_warmup(std::move(warmup));
}

}  // namespace

Result start_run(const RunOrigin& origin, const SampleOptions& options) {
  validate(options);
  return ExecutionContext::execute(options,
                                   [&](ExecutionContext& context) { return set_up_and_run(origin, options, context); });
}

}  // namespace driver

Result sample(const Model& model, const SampleOptions& options) {
  return driver::start_run({[&](std::uint64_t) { return model; }}, options);
}

Result sample(const StanProgram& program, const Data& data, const SampleOptions& options) {
  return driver::start_run({[&](std::uint64_t seed) { return program.model(data, seed); }, program.files()}, options);
}

}  // namespace lockstep
