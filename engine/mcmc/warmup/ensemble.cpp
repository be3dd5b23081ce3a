// Running and recording the rounds of a window.
#include "mcmc/warmup/ensemble.hpp"

#include <algorithm>
#include <bit>
#include <functional>
#include <utility>

#include "core/median.hpp"
#include "mcmc/gather.hpp"

namespace lockstep::mcmc {
namespace {

/// One block's part of a round.
struct BlockRound {
  ScheduledBlock block;
  Window record;

  void run_unrecorded(std::size_t step_count, const Schedule& schedule, const optimise::Metric& metric,
                      Workspace& workspace) {
    block.latest_statistics = {};
    schedule.run_steps(step_count, metric, block, workspace);
    record.statistics = block.latest_statistics;
  }

  void run_recorded(std::size_t step_count, const Schedule& schedule, const optimise::Metric& metric,
                    Workspace& workspace) {
    const simd::LaneVector* gradient = schedule.find_gradient(block);
    simd::Lanes divergence_count{};
    for (std::size_t step = 1; step <= step_count; ++step) {
      block.latest_statistics = {};
      schedule.run_steps(1, metric, block, workspace);
      record.statistics += block.latest_statistics;
      divergence_count += block.latest_statistics.divergence_count;
      if (gradient != nullptr) {
        record.large_energy_error_count += std::popcount(simd::make_mask(
            std::less<>(), block.latest_statistics.acceptance_sum + block.latest_statistics.out_of_support_count,
            Ensemble::kOptions.large_energy_error_probability));
      }
      if (step % record.stride != 0) continue;
      record.positions.append_frame(block.position.data());
      if (gradient != nullptr) record.gradients.append_frame(gradient->data());
      record.log_densities.push_back(block.log_density);
      record.divergence_counts.push_back(std::exchange(divergence_count, {}));
    }
  }

  void visit_fields(serialisation::Archive& archive) {
    archive.field("block", block);
    archive.field("record", record);
  }
};

}  // namespace

bool Ensemble::open_window(WindowPlan plan) {
  const std::size_t d = blocks.front().position.size();
  std::size_t stride = 1;
  if (plan.max_record_count > 0) {
    const std::size_t record_limit = std::clamp(kOptions.max_recorded_lanes_count / (d * blocks.size()),
                                                kOptions.min_record_limit, plan.max_record_count);
    stride = std::max<std::size_t>(1, (plan.step_count + record_limit - 1) / record_limit);
    plan.step_count -= plan.step_count % stride;
    if (plan.step_count < kOptions.min_window_length) return false;
  }
  plan_ = plan;
  completed_step_count_ = 0;
  window = Window(d, blocks.size(), stride);
  return true;
}

std::size_t Ensemble::choose_round_length() const {
  // The first round takes one record, and measures the work.
  if (is_window_unstarted()) return window.stride;
  const double work_per_step = simd::kLanes * window.get_rates().work_per_step * static_cast<double>(blocks.size());
  const auto affordable_length = static_cast<std::size_t>(kOptions.max_round_work / work_per_step);
  const std::size_t planned_length =
      plan_.step_count / (plan_.is_adaptive ? kOptions.adaptive_round_count : kOptions.fixed_round_count);
  const std::size_t record_count =
      std::max<std::size_t>(1, std::min(planned_length, affordable_length) / window.stride);
  return std::min(record_count * window.stride, plan_.step_count - completed_step_count_);
}

Ensemble::RoundResult Ensemble::run_round(const Schedule& schedule, const optimise::Metric& metric,
                                          double expected_work_per_step, WorkspacePool& workspaces,
                                          Communicator& communicator) {
  RoundResult result{.step_count = choose_round_length()};
  std::vector<BlockRound> rounds;
  rounds.reserve(blocks.size());
  for (const ScheduledBlock& block : blocks) rounds.push_back({block, Window(block.position.size(), 1, window.stride)});
  const double work_per_step = is_window_unstarted() ? expected_work_per_step : window.get_rates().work_per_step;
  const double block_work = simd::kLanes * work_per_step * static_cast<double>(result.step_count);
  parallel_for_and_gather(communicator, rounds, block_work, [&](std::size_t /*index*/, BlockRound& round) {
    const auto workspace = workspaces.acquire();
    if (plan_.max_record_count > 0) {
      round.run_recorded(result.step_count, schedule, metric, *workspace);
    } else {
      round.run_unrecorded(result.step_count, schedule, metric, *workspace);
    }
  });

  for (std::size_t b = 0; b < blocks.size(); ++b) {
    const Window& record = rounds[b].record;
    blocks[b] = std::move(rounds[b].block);
    result.statistics += record.statistics;
    result.evaluation_count += record.statistics.evaluation_count * std::popcount(blocks[b].active_lanes);
    window.large_energy_error_count += record.large_energy_error_count;
  }
  for (std::size_t time = 0; time < rounds.front().record.get_record_count(); ++time) {
    for (const BlockRound& round : rounds) window.append_frame(round.record, time);
  }
  window.statistics += result.statistics;
  completed_step_count_ += result.step_count;
  evaluation_count_ += result.statistics.evaluation_count / blocks.size();
  return result;
}

double Ensemble::compute_median_log_density() const {
  std::vector<double> values;
  for (const Block& block : blocks) values.insert(values.end(), block.log_density.begin(), block.log_density.end());
  return core::compute_median(std::move(values));
}

void Ensemble::visit_fields(serialisation::Archive& archive) {
  archive.field("blocks", blocks);
  archive.field("window", window);
  archive.field("window_step_count", plan_.step_count);
  archive.field("max_record_count", plan_.max_record_count);
  archive.field("is_adaptive", plan_.is_adaptive);
  archive.field("completed_step_count", completed_step_count_);
  archive.field("evaluation_count", evaluation_count_);
}

}  // namespace lockstep::mcmc
