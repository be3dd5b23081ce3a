// The workloads as Lockstep compiles them: set-up, density, gradient, and a whole Metropolis step.
#include <benchmark/benchmark.h>

#include <filesystem>
#include <lockstep/stan.hpp>
#include <string>
#include <utility>
#include <vector>

#include "mcmc/warmup.hpp"
#include "model/model_core.hpp"
#include "per_chain.hpp"

namespace lockstep::bench {
namespace {

Model load_workload(const std::string& workload) {
  const std::filesystem::path directory = LOCKSTEP_SOURCE_DIR "/bench/workloads";
  const std::vector files{directory / (workload + ".json")};
  return StanProgram::read(directory / (workload.substr(0, workload.find('_')) + ".stan")).model(Data::read(files, {}));
}

/// One block of chains in the posterior's typical set.
struct TunedChains {
  explicit TunedChains(const std::string& workload) : model(load_workload(workload)), sampler(run_warmup()) {}

  mcmc::Sampler run_warmup() {
    const mcmc::WarmupRequest request{.options = {.kind = SamplerKind::metropolis, .thin = 1},
                                      .chain_count = simd::kLanes};
    mcmc::Warmup warmup(model.get_core().get_target(), request, communicator);
    while (!warmup.is_done()) warmup.advance();
    return std::move(warmup).finish();
  }

  Model model;
  mcmc::Communicator communicator;
  mcmc::Sampler sampler;
};

void time_set_up(benchmark::State& state, const std::string& workload) {
  for ([[maybe_unused]] auto _ : state)
    benchmark::DoNotOptimize(load_workload(workload).get_core().get_target().make_evaluator());
}

void time_evaluation(benchmark::State& state, const std::string& workload, bool with_gradient) {
  const TunedChains chains(workload);
  const auto evaluator = chains.model.get_core().get_target().make_evaluator();
  const simd::LaneVector& position = chains.sampler.get_block(0).position;
  simd::LaneVector gradient(position.size());
  simd::Lanes log_density;
  for ([[maybe_unused]] auto _ : state) {
    evaluator->evaluate(position.data(), &log_density, with_gradient ? gradient.data() : nullptr, simd::kAllLanes);
  }
  report_per_chain(state);
}

void time_metropolis_step(benchmark::State& state, const std::string& workload) {
  constexpr std::size_t kStepCount = 64;
  TunedChains chains(workload);
  for ([[maybe_unused]] auto _ : state) chains.sampler.advance(0, kStepCount, [](const mcmc::Block&) {});
  report_per_chain(state, kStepCount);
}

[[maybe_unused]] const bool kRegistered = [] {
  for (const std::string name :
       {"polynomial", "polynomial_10k", "spectrum", "logistic", "schools", "multilevel", "garch", "mixture"}) {
    benchmark::RegisterBenchmark(("set_up/" + name).c_str(), time_set_up, name)
        ->Unit(benchmark::kMillisecond)
        ->UseRealTime();
    benchmark::RegisterBenchmark(("density/" + name).c_str(), time_evaluation, name, false);
    benchmark::RegisterBenchmark(("gradient/" + name).c_str(), time_evaluation, name, true);
    benchmark::RegisterBenchmark(("metropolis_step/" + name).c_str(), time_metropolis_step, name);
  }
  return true;
}();

}  // namespace
}  // namespace lockstep::bench
