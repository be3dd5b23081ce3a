// The cost of a summary for each draw of each element, and of reading data for each row.
#include <benchmark/benchmark.h>
#include <fmt/core.h>

#include "diagnostics/synthetic_draws.hpp"
#include "lockstep/data.hpp"
#include "lockstep/summary.hpp"

namespace lockstep {
namespace {

/// The arguments are the draw count of each of 32 chains, the element count, and the autocorrelation in thousandths.
void summary(benchmark::State& state, const SummaryOptions& options) {
  SyntheticDraws draws(32, state.range(0));
  for (int i = 0; i < state.range(1); ++i) draws.add_autoregressive(static_cast<double>(state.range(2)) / 1000);
  for ([[maybe_unused]] auto _ : state) benchmark::DoNotOptimize(summarise(draws, {}, options));
  state.counters["per_draw"] = {static_cast<double>(32 * state.range(0) * state.range(1)),
                                benchmark::Counter::kIsIterationInvariantRate | benchmark::Counter::kInvert};
}
BENCHMARK_CAPTURE(summary, verdict, {})
    ->Args({600, 6, 300})
    ->Args({600, 200, 300})
    ->Args({31250, 10, 300})
    ->Args({31250, 4, 999})
    ->MeasureProcessCPUTime()
    ->Unit(benchmark::kMillisecond);
BENCHMARK_CAPTURE(summary, intervals, {.level = 0.9, .include_correlation = true})
    ->Args({600, 200, 300})
    ->Args({31250, 10, 300})
    ->MeasureProcessCPUTime()
    ->Unit(benchmark::kMillisecond);
BENCHMARK_CAPTURE(summary, streaming, {.memory = 64 << 20})
    ->Args({125000, 2, 300})
    ->MeasureProcessCPUTime()
    ->Unit(benchmark::kMillisecond);

void read_million_rows(benchmark::State& state, bool is_json) {
  std::mt19937_64 random(1);
  std::normal_distribution<> normal;
  std::string text = is_json ? "{\"xy\": [" : "x,y\n";
  for (int row = 0; row < 1000000; ++row) {
    text += fmt::format(fmt::runtime(is_json ? "[{:.6f}, {}],\n" : "{:.6f},{}\n"), normal(random), normal(random));
  }
  if (is_json) text += "]}";
  for ([[maybe_unused]] auto _ : state)
    benchmark::DoNotOptimize(is_json ? Data::from_json(text) : Data::from_table(text));
}
BENCHMARK_CAPTURE(read_million_rows, table, false)->Unit(benchmark::kMillisecond);
BENCHMARK_CAPTURE(read_million_rows, is_json, true)->Unit(benchmark::kMillisecond);

}  // namespace
}  // namespace lockstep
