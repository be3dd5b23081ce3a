// The evidence of default runs over 50 seeds: its time, and its actual error beside the reported one.
#include <benchmark/benchmark.h>

#include <algorithm>

#include "analysis/conjugate.hpp"

namespace lockstep {
namespace {

constexpr int kSeedCount = 50;

void evidence_error(benchmark::State& state, Conjugate (*make_conjugate)(int)) {
  const Conjugate conjugate = make_conjugate(static_cast<int>(state.range(0)));
  double actual_square = 0;
  double reported_square = 0;
  double max_error = 0;
  std::uint64_t seed = 0;
  for ([[maybe_unused]] auto _ : state) {
    state.PauseTiming();
    const Candidate candidate = sample_candidate(conjugate.model, ++seed);
    state.ResumeTiming();
    const Estimate actual = evidence(conjugate.model, candidate.run).log_evidence;
    actual_square += std::pow(actual.value - conjugate.log_evidence, 2) / kSeedCount;
    reported_square += std::pow(actual.error, 2) / kSeedCount;
    max_error = std::max(max_error, std::abs(actual.value - conjugate.log_evidence));
  }
  state.counters = {
      {"actual", std::sqrt(actual_square)}, {"reported", std::sqrt(reported_square)}, {"worst", max_error}};
}

void configure_seeds(benchmark::internal::Benchmark* benchmark) {
  benchmark->Iterations(kSeedCount)->UseRealTime()->Unit(benchmark::kMillisecond);
}

BENCHMARK_CAPTURE(evidence_error, poisson_rates, make_poisson_rates)
    ->Arg(1)
    ->Arg(5)
    ->Arg(25)
    ->Arg(100)
    ->Apply(configure_seeds);
BENCHMARK_CAPTURE(evidence_error, normal_hierarchy, make_normal_hierarchy)->Arg(25)->Arg(100)->Apply(configure_seeds);
BENCHMARK_CAPTURE(evidence_error, two_modes, make_two_modes)->Arg(5)->Apply(configure_seeds);

}  // namespace
}  // namespace lockstep
