// Accumulation and serialisation of a block's state.
#include "mcmc/block.hpp"

#include <algorithm>
#include <cmath>

#include "serialisation/lanes.hpp"
#include "simd/arithmetic.hpp"

namespace lockstep::mcmc {

TransitionStatistics& TransitionStatistics::operator+=(const TransitionStatistics& other) {
  acceptance_sum += other.acceptance_sum;
  divergence_count += other.divergence_count;
  nan_count += other.nan_count;
  out_of_support_count += other.out_of_support_count;
  step_count += other.step_count;
  evaluation_count += other.evaluation_count;
  work += other.work;
  return *this;
}

void TransitionStatistics::visit_fields(serialisation::Archive& archive) {
  archive.field("acceptance_sum", acceptance_sum);
  archive.field("divergence_count", divergence_count);
  archive.field("nan_count", nan_count);
  archive.field("out_of_support_count", out_of_support_count);
  archive.field("step_count", step_count);
  archive.field("evaluation_count", evaluation_count);
  archive.field("work", work);
}

void NanExample::record(const simd::LaneVector& proposal, std::size_t lane) {
  if (is_set) return;
  position.resize(proposal.size());
  for (std::size_t i = 0; i < proposal.size(); ++i) position[i] = proposal[i][lane];
  is_set = std::all_of(position.begin(), position.end(), [](double x) { return std::isfinite(x); });
}

void NanExample::visit_fields(serialisation::Archive& archive) {
  archive.field("is_set", is_set);
  archive.field("position", position);
}

void Block::visit_fields(serialisation::Archive& archive) {
  archive.field("active", active_lanes);
  archive.field("position", position);
  archive.field("log_density", log_density);
  archive.field("random", random);
  archive.field("iteration_index", iteration_index);
  archive.field("latest", latest_statistics);
  archive.field("total", total_statistics);
  archive.field("nan_example", nan_example);
}

}  // namespace lockstep::mcmc
