// Times one step of each sampler per chain, and a whole warm-up on one thread, on each workload.
#include <benchmark/benchmark.h>

#include <string>

#include "lockstep/data.hpp"
#include "lockstep/stan.hpp"
#include "mcmc/warmup.hpp"
#include "model/model_core.hpp"
#include "parallel/parallel.hpp"

namespace lockstep::mcmc {
namespace {

Model load_workload(const std::string& workload) {
  const std::string directory = LOCKSTEP_SOURCE_DIR "/bench/workloads/";
  return StanProgram::read(directory + workload.substr(0, workload.find('_')) + ".stan")
      .model(Data::read(directory + workload + ".json"));
}

Sampler run_warmup(const Model& model, SamplerKind kind, std::uint64_t seed, Communicator& communicator) {
  Warmup warmup(model.get_core().get_target(), {.options = {.kind = kind, .thin = 1}, .seed = seed}, communicator);
  parallel::run_in_arena(1, [&] {
    while (!warmup.is_done()) warmup.advance();
  });
  return std::move(warmup).finish();
}

void time_step(benchmark::State& state, const std::string& workload, SamplerKind kind) {
  constexpr std::size_t kStepCount = 100;
  const Model model = load_workload(workload);
  Communicator single_process;
  Sampler sampler = run_warmup(model, kind, 1, single_process);
  for ([[maybe_unused]] auto iteration : state) sampler.advance(0, kStepCount, [](const Block&) {});
  const TransitionStatistics& statistics = sampler.get_block(0).total_statistics;
  state.counters["per_chain"] = {kStepCount * simd::kLanes,
                                 benchmark::Counter::kIsIterationInvariantRate | benchmark::Counter::kInvert};
  state.counters["evaluations"] =
      static_cast<double>(statistics.evaluation_count) / static_cast<double>(statistics.step_count);
}

void time_warmup(benchmark::State& state, const std::string& workload) {
  const Model model = load_workload(workload);
  Communicator single_process;
  std::uint64_t seed = 0;
  for ([[maybe_unused]] auto iteration : state)
    benchmark::DoNotOptimize(run_warmup(model, SamplerKind::automatic, ++seed, single_process).get_report().beta);
}

[[maybe_unused]] const bool kRegistered = [] {
  for (const std::string workload :
       {"polynomial", "polynomial_10k", "spectrum", "logistic", "schools", "multilevel", "garch", "mixture"}) {
    for (const SamplerKind kind :
         {SamplerKind::metropolis, SamplerKind::independence, SamplerKind::hmc, SamplerKind::tempering}) {
      benchmark::RegisterBenchmark(("step/" + std::string(to_string(kind)) + "/" + workload).c_str(), time_step,
                                   workload, kind)
          ->MinTime(0.1);
    }
    benchmark::RegisterBenchmark(("warmup/" + workload).c_str(), time_warmup, workload)
        ->Unit(benchmark::kMillisecond)
        ->MinTime(0.2);
  }
  return true;
}();

}  // namespace
}  // namespace lockstep::mcmc
