// Initial positions of the chains: the user's, an earlier run's, or draws from the regions that the search found.
#include "mcmc/warmup/mode_search_phase.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <functional>

#include "mcmc/frozen_sampler.hpp"
#include "mcmc/warmup/local_kernel_selection.hpp"
#include "optimise/starts.hpp"

namespace lockstep::mcmc {
namespace {

constexpr ChainInitialisationOptions kInitialisation{};

std::size_t get_warmup_block_count(const WarmupContext& context) {
  return std::clamp(get_block_count(context.get_request().chain_count), kInitialisation.min_block_count,
                    kInitialisation.max_block_count);
}

double get_typical_depth(std::size_t dimension) {
  const auto d = static_cast<double>(dimension);
  return kInitialisation.typical_depth + d + kInitialisation.typical_depth_per_root_dimension * std::sqrt(d);
}

/// Whether given positions must not be moved. A user's proposal may be confined to a subset of the space, such as a
/// lattice, and without warm-up the user has chosen the first state.
bool requires_exact_positions(const SamplerOptions& options) { return options.custom_proposal || options.warmup == 0U; }

/// Replaces the blocks by new ones whose chains take `points` in turn. Their log densities are not set.
void place_chains_at(const Points& points, WarmupContext& context) {
  context.ensemble.blocks.clear();
  for (std::size_t b = 0; b < get_warmup_block_count(context); ++b) {
    Block& block = context.ensemble.blocks.emplace_back(context.make_block(b));
    for (std::size_t lane = 0; lane < simd::kLanes; ++lane)
      simd::set_lane(block.position, lane, points[(b * simd::kLanes + lane) % points.size()]);
  }
}

void evaluate_chains(WarmupContext& context) {
  const auto workspace = context.get_workspaces().acquire();
  for (Block& block : context.ensemble.blocks)
    workspace->evaluator->evaluate(block.position.data(), &block.log_density, nullptr, simd::kAllLanes);
}

bool are_all_chains_above(double min_log_density, const Ensemble& ensemble) {
  return !ensemble.blocks.empty() && std::ranges::all_of(ensemble.blocks, [&](const Block& block) {
    return simd::make_mask(std::greater<>(), block.log_density, min_log_density) == simd::kAllLanes;
  });
}

/// Places the chains at the user's initial points, with random values for their NaN coordinates.
void place_chains_at_user_points(WarmupContext& context) {
  const WarmupRequest& request = context.get_request();
  Points points(get_warmup_block_count(context) * simd::kLanes);
  for (std::size_t chain = 0; chain < points.size(); ++chain)
    points[chain] = request.initial_points[chain % request.initial_points.size()];
  place_chains_at(optimise::find_starts(context.get_target(), *context.get_workspaces().acquire()->evaluator,
                                        {.start_count = points.size(), .seed = request.seed, .given_starts = points}),
                  context);
  evaluate_chains(context);
}

/// The chains take `regions` in turn. Each is a draw from its region's approximation, moved towards the centre until
/// its density is typical.
ScheduledBlock draw_block_from_regions(const std::vector<optimise::NormalApproximation>& regions,
                                       std::size_t block_index, WarmupContext& context) {
  const std::size_t d = context.get_dimension();
  ScheduledBlock block = context.make_block(block_index);
  const auto workspace = context.get_workspaces().acquire();
  auto& [noise, region_offset, offset] = workspace->block_buffers;
  block.random.draw_normal(noise.data(), d);
  for (std::size_t r = 0; r < regions.size(); ++r) {
    simd::Mask lanes = 0;
    for (std::size_t lane = 0; lane < simd::kLanes; ++lane) {
      if ((block_index * simd::kLanes + lane) % regions.size() != r) continue;
      lanes |= simd::Mask{1} << lane;
      simd::set_lane(block.position, lane, regions[r].centre);
      block.log_density[lane] = regions[r].log_density;
    }
    regions[r].metric.covariance_factor.apply(noise.data(), region_offset.data());
    simd::blend(lanes, region_offset.data(), offset.data(), d);
  }

  simd::LaneVector& candidate = workspace->proposal;
  simd::Mask pending_lanes = simd::kAllLanes;
  double factor = 1;
  for (int attempt = 0; attempt < kInitialisation.max_attempt_count && pending_lanes != 0; ++attempt) {
    simd::add_scaled(block.position.data(), simd::broadcast(factor), offset.data(), candidate.data(), d);
    simd::Lanes log_density{};
    workspace->evaluator->evaluate(candidate.data(), &log_density, nullptr, pending_lanes);
    context.report.warmup_evaluation_count += std::popcount(pending_lanes);
    const simd::Mask typical_lanes =
        pending_lanes & simd::get_finite_mask(log_density) &
        simd::make_mask(std::greater<>(), log_density, block.log_density - get_typical_depth(d));
    simd::blend(typical_lanes, candidate.data(), block.position.data(), d);
    simd::blend(typical_lanes, &log_density, &block.log_density, 1);
    pending_lanes &= ~typical_lanes;
    factor *= kInitialisation.offset_shrink_factor;
  }
  return block;
}

void report_incomplete_search(const std::vector<optimise::NormalApproximation>& modes, WarmupContext& context) {
  const std::size_t coordinate = find_max_index(context.get_dimension(), [&](std::size_t i) {
    return std::abs(modes[0].centre[i] - modes[1].centre[i]) / modes[0].metric.standard_deviations[i];
  });
  context.add_issue(WarmupIssueKind::kIncompleteModeSearch, coordinate, static_cast<double>(modes.size()));
}

}  // namespace

void ModeSearchPhase::inherit_earlier_run(WarmupContext& context) {
  const WarmupRequest& request = context.get_request();
  if (!request.earlier_checkpoint.empty()) {
    if (!request.initial_points.empty() && requires_exact_positions(request.options)) return;
    const FrozenSampler earlier = FrozenSampler::decode(request.earlier_checkpoint, context.get_dimension());
    // The positions and the metric of a non-centred run are in coordinates that depend on its data.
    if (earlier.sites.empty()) {
      inherited_tuning_ = {earlier.metric, earlier.schedule.get_local_kernel()};
      Points positions(earlier.chain_count);
      for (std::size_t chain = 0; chain < positions.size(); ++chain)
        positions[chain] = simd::get_lane(earlier.blocks[chain / simd::kLanes].position, chain % simd::kLanes);
      return place_chains_at(positions, context);
    }
  }
  if (!request.previous_draws.empty()) place_chains_at(request.previous_draws, context);
}

std::optional<std::vector<double>> ModeSearchPhase::find_higher_density_point(const WarmupContext& context) const {
  if (context.get_remaining_step_count() <= context.get_step_count()) return std::nullopt;
  const Window& window = context.ensemble.window;
  const double threshold = max_mode_log_density_ + kInitialisation.min_log_density_excess;
  for (std::size_t f = 0; f < window.log_densities.size(); ++f) {
    const simd::Mask higher_lanes = simd::make_mask(std::greater<>(), window.log_densities[f], threshold);
    if (higher_lanes == 0) continue;
    const simd::LaneVector frame(window.positions[f], window.positions[f] + context.get_dimension());
    return simd::get_lane(frame, std::countr_zero(higher_lanes));
  }
  return std::nullopt;
}

PhaseOutcome ModeSearchPhase::start(WarmupContext& context, PhaseOutcome cause) {
  const SamplerOptions& options = context.get_options();
  context.report.issues.clear();
  context.statistics = {};
  context.tuning = {};
  context.tuning.requires_tempering = context.get_requested_sampler() == SamplerKind::tempering;

  bool has_inherited_chains = false;
  if (context.ensemble.blocks.empty() && !context.get_request().initial_points.empty() &&
      requires_exact_positions(options)) {
    place_chains_at_user_points(context);
    context.tuning.metric = optimise::Metric::make_diagonal(std::vector<double>(context.get_dimension(), 1));
  } else {
    has_inherited_chains = search_and_place_chains(context, cause);
  }

  const std::optional<InheritedTuning> inherited = std::exchange(inherited_tuning_, std::nullopt);
  if (has_inherited_chains && inherited) context.tuning.metric = inherited->metric;
  select_initial_local_kernel(context);
  if (has_inherited_chains && inherited && !options.beta)
    context.tuning.get_local_adapter().inherit_parameters(inherited->local_kernel);
  return PhaseOutcome::kCompleted;
}

bool ModeSearchPhase::search_and_place_chains(WarmupContext& context, PhaseOutcome cause) {
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  std::vector<ScheduledBlock>& blocks = context.ensemble.blocks;
  const bool is_repeated = cause == PhaseOutcome::kHigherDensityFound;
  Points initial_points = context.get_parameterisation().map_from_model(context.get_request().initial_points);
  if (const auto point = is_repeated ? find_higher_density_point(context) : std::nullopt)
    initial_points.insert(initial_points.begin(), *point);
  // The chains of an earlier run may be outside the support of this target.
  evaluate_chains(context);
  for (const Block& block : blocks) {
    if (std::isfinite(block.log_density[0])) initial_points.push_back(simd::get_lane(block.position, 0));
  }
  for (std::vector<double>& point : std::exchange(extra_initial_points_, {}))
    initial_points.push_back(std::move(point));

  const ModeSearchResult result = search_for_modes(initial_points, context.get_request().seed, context.get_workspaces(),
                                                   context.get_communicator());
  context.report.warmup_evaluation_count += result.evaluation_count;
  context.tuning.metric = result.regions.front().metric;
  if (result.is_multimodal()) context.tuning.mode_jump = ModeJumpAdapter(result.regions);
  if (result.is_multimodal() && result.is_incomplete) report_incomplete_search(result.regions, context);
  // The search is repeated at most once, so that warm-up ends under an unbounded density.
  max_mode_log_density_ = result.are_regions_modes && !is_repeated ? result.max_log_density : kInfinity;

  const double max_depth = kInitialisation.max_inherited_depth_factor * get_typical_depth(context.get_dimension());
  const bool are_chains_typical =
      !result.is_multimodal() && are_all_chains_above(result.regions.front().log_density - max_depth, context.ensemble);
  const bool must_keep_chains = !inherited_tuning_ && requires_exact_positions(context.get_options()) &&
                                are_all_chains_above(-kInfinity, context.ensemble);
  if (!is_repeated && (are_chains_typical || must_keep_chains)) return true;
  blocks.clear();
  for (std::size_t b = 0; b < get_warmup_block_count(context); ++b)
    blocks.push_back(draw_block_from_regions(result.regions, b, context));
  return false;
}

void ModeSearchPhase::InheritedTuning::visit_fields(serialisation::Archive& archive) {
  archive.field("metric", metric);
  archive.field("local_kernel", local_kernel);
}

void ModeSearchPhase::visit_fields(serialisation::Archive& archive) {
  archive.field("inherited_tuning", inherited_tuning_);
  archive.field("max_mode_log_density", max_mode_log_density_);
}

}  // namespace lockstep::mcmc
