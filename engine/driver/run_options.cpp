// Validates a run's options, and chooses their defaults.
#include "driver/run_options.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <optional>
#include <string_view>

#include "lockstep/error.hpp"
#include "lockstep/spelling.hpp"

namespace lockstep {
namespace {

template <class T>
void require_in_range(std::string_view option, const std::optional<T>& value, T minimum, T maximum) {
  if (value && !(*value >= minimum && *value <= maximum)) {
    throw InvalidOptionError(option, fmt::format("{}", *value), fmt::format("be from {} to {}", minimum, maximum));
  }
}

[[noreturn]] void throw_exclusive_options(std::string_view first, std::string_view second, std::string_view purpose) {
  throw UsageError(
      fmt::format("{} and {} both set {}; give only one", spell_option(first), spell_option(second), purpose));
}

}  // namespace

void driver::validate_run_options(const RunOptions& options) {
  if (options.ess && options.draws) throw_exclusive_options("ess", "draws", "the goal");
  require_in_range("ess", options.ess, 1.0, 1e12);
  require_in_range<std::size_t>("draws", options.draws, 1, 1'000'000'000'000);
  require_in_range<std::size_t>("threads", options.threads, 1, 1024);
  if (options.max_time && !(*options.max_time > 0)) {
    throw InvalidOptionError("max_time", fmt::format("{}", *options.max_time), "be above 0");
  }
  if (!(options.commit_seconds >= 0)) {
    throw InvalidOptionError("commit_every", fmt::format("{}", options.commit_seconds), "be 0 or more");
  }
}

void driver::validate_init_radius(double radius) {
  if (!(radius >= 0 && std::isfinite(radius))) {
    throw InvalidOptionError("init", fmt::format("{}", radius), "be a radius of 0 or more");
  }
}

void validate(const SampleOptions& options) {
  driver::validate_run_options(options);
  require_in_range<std::size_t>("chains", options.chains, 1, 1'000'000);
  if (options.init_radius) {
    driver::validate_init_radius(*options.init_radius);
    if (!options.init.empty()) throw_exclusive_options("init", "init_radius", "the initial points");
  }
  validate(options.sampler);
}

// R-hat < 1.01 needs about 100 effective draws of each chain, and each chain must be warmed up. So the chain count
// grows only as the root of the goal. Spare lanes cost nothing, except with a simulator, which runs once per chain.
std::size_t driver::choose_chain_count(double goal_ess, const target::Target& target) {
  constexpr std::size_t kDefaultChainCount = 32;
  constexpr double kMaxDoublingCount = 7;
  constexpr double kMinSimulatorCost = 1e5;
  constexpr double kSimulatorEssPerChain = 125;
  // The goal is tested first, since asking for the traits compiles the density.
  if (goal_ess < kSimulatorEssPerChain * kDefaultChainCount && !target.get_traits().has_gradient &&
      target.get_traits().density_cost >= kMinSimulatorCost) {
    return goal_ess < kSimulatorEssPerChain * simd::kLanes ? simd::kLanes / 2 : simd::kLanes;
  }
  const double doubling_count = std::clamp(std::round(std::log2(goal_ess / kDefaultEss) / 2), 0.0, kMaxDoublingCount);
  return kDefaultChainCount << static_cast<int>(doubling_count);
}

driver::ElementCounts driver::count_elements(const storage::Header& header) {
  ElementCounts counts;
  for (const Variable& variable : header.variables) {
    (variable.role == Variable::Role::kParameter ? counts.parameter_count : counts.derived_count) += variable.size();
  }
  return counts;
}

mcmc::WarmupRequest driver::make_warmup_request(const storage::Header& header) {
  const storage::Settings& settings = header.settings;
  return {settings.sampler,
          settings.chain_count,
          settings.seed,
          settings.tuning_ess,
          count_elements(header).derived_count,
          settings.initial_points};
}

}  // namespace lockstep
