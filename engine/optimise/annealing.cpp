// Steps are differences between members (ter Braak 2006), so they adapt to the scales and correlations of the density.
#include "optimise/annealing.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>

#include "core/cancellation.hpp"
#include "simd/arithmetic.hpp"
#include "simd/arrays.hpp"
#include "simd/random.hpp"

namespace lockstep::optimise {
namespace {

struct MemberBlock {  // NOLINT(clang-analyzer-optin.performance.Padding): there are few instances
  simd::LaneVector position;
  simd::Lanes log_density{};
  simd::LaneVector best_position;
  simd::Lanes best_log_density{};
  simd::Random random;
};

/// Stream 0 belongs to the starts.
constexpr std::uint64_t kAnnealingStream = 1;

/// Half of the steps move one coordinate, which crosses between the modes of a sum of separate terms. A quarter use
/// the unscaled difference, which carries a member from one mode to another.
void propose_differences(const std::vector<MemberBlock>& blocks, MemberBlock& block, const AnnealingOptions& options,
                         simd::LaneVector& proposal) {
  const std::size_t dimension = proposal.size();
  const std::size_t member_count = blocks.size() * simd::kLanes;
  const auto get_coordinate = [&](std::size_t member, std::size_t i) {
    return blocks[member / simd::kLanes].position[i][member % simd::kLanes];
  };
  simd::Lanes normals;
  block.random.draw_normal(&normals, 1);
  proposal = block.position;
  for (std::size_t lane = 0; lane < simd::kLanes; ++lane) {
    // Disjoint fields of one random word make all the choices.
    const std::uint64_t bits = block.random.draw_bits(lane);
    const std::size_t first_member = (bits >> 48) % member_count;
    const std::size_t second_member = (first_member + 1 + ((bits >> 32) & 0xffff) % (member_count - 1)) % member_count;
    const bool moves_one_coordinate = (bits & 1) != 0;
    const bool is_unscaled = (bits & 6) == 0;
    const std::size_t begin = moves_one_coordinate ? ((bits >> 3) & 0xffffff) % dimension : 0;
    const std::size_t moved_count = moves_one_coordinate ? 1 : dimension;
    const double log_scale = options.log_scale_standard_deviation * normals[lane] + options.log_scale_mean;
    const double scale = is_unscaled ? 1 : std::exp(log_scale) / std::sqrt(moved_count);
    for (std::size_t i = begin; i < begin + moved_count; ++i) {
      proposal[i][lane] += scale * (get_coordinate(first_member, i) - get_coordinate(second_member, i));
    }
  }
}

double compute_log_density_spread(const std::vector<MemberBlock>& blocks, double quantile) {
  std::vector<double> values;
  for (const MemberBlock& block : blocks)
    values.insert(values.end(), block.log_density.begin(), block.log_density.end());
  std::ranges::sort(values, std::greater<>());
  return values.front() - values[static_cast<std::size_t>(quantile * static_cast<double>(values.size()))];
}

}  // namespace

std::vector<std::vector<double>> anneal(target::Evaluator& evaluator,
                                        const std::vector<std::vector<double>>& population, std::size_t sweep_count,
                                        std::uint64_t seed, const AnnealingOptions& options) {
  const std::size_t dimension = population.front().size();
  std::vector<MemberBlock> blocks(population.size() / simd::kLanes);
  for (std::size_t block_index = 0; block_index < blocks.size(); ++block_index) {
    MemberBlock& block = blocks[block_index];
    block.position.resize(dimension);
    for (std::size_t lane = 0; lane < simd::kLanes; ++lane) {
      simd::set_lane(block.position, lane, population[block_index * simd::kLanes + lane]);
    }
    evaluator.evaluate(block.position.data(), &block.log_density, nullptr, simd::kAllLanes);
    block.best_position = block.position;
    block.best_log_density = block.log_density;
    block.random = simd::Random(seed, block_index, simd::StreamPurpose::kSearch, kAnnealingStream);
  }

  // In equilibrium the spread of the log density is about sqrt(d) T, so the temperature follows the population
  // at any scale of the density. The geometric schedule guarantees that it falls.
  const double cooling_factor = std::pow(options.total_cooling_factor, 1 / static_cast<double>(sweep_count));
  double temperature = std::numeric_limits<double>::max();
  simd::LaneVector proposal(dimension);
  for (std::size_t sweep = 0; sweep < sweep_count; ++sweep) {
    if (sweep % options.adaptation_interval == 0) {
      const double spread = compute_log_density_spread(blocks, options.spread_quantile);
      temperature = std::min(temperature, options.min_adapted_temperature + spread / std::sqrt(dimension));
    }
    temperature *= cooling_factor;
    for (MemberBlock& block : blocks) {
      core::check_cancellation();
      propose_differences(blocks, block, options, proposal);
      simd::Lanes log_density{};
      evaluator.evaluate(proposal.data(), &log_density, nullptr, simd::kAllLanes);
      simd::Lanes uniform;
      simd::Lanes probability;
      block.random.draw_uniform(&uniform, 1);
      const simd::Mask accepted_lanes =
          simd::accept_log_ratios(uniform, 1 / temperature * (log_density - block.log_density), probability);
      simd::blend(accepted_lanes, proposal.data(), block.position.data(), dimension);
      simd::blend(accepted_lanes, &log_density, &block.log_density, 1);
      const simd::Mask improved_lanes = simd::make_mask(std::greater<>(), block.log_density, block.best_log_density);
      simd::blend(improved_lanes, block.position.data(), block.best_position.data(), dimension);
      simd::blend(improved_lanes, &block.log_density, &block.best_log_density, 1);
    }
  }

  std::vector<std::vector<double>> best_points;
  for (const MemberBlock& block : blocks) {
    for (std::size_t lane = 0; lane < simd::kLanes; ++lane)
      best_points.push_back(simd::get_lane(block.best_position, lane));
  }
  return best_points;
}

}  // namespace lockstep::optimise
