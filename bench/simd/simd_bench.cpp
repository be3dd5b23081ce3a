// The time per element of random numbers and vector functions.
#include <benchmark/benchmark.h>

#include "simd/arrays.hpp"
#include "simd/math.hpp"
#include "simd/random.hpp"

namespace lockstep::simd {
namespace {

constexpr std::size_t kArraySize = 64;

template <class Function>
void measure_per_element(benchmark::State& state, std::size_t element_count, Function function) {
  Random random(1, 0, StreamPurpose::kAnalysis);
  LaneVector in(kArraySize);
  LaneVector out(kArraySize);
  random.draw_uniform(in.data(), kArraySize);
  for ([[maybe_unused]] auto iteration : state) {
    function(random, in.data(), out.data());
    benchmark::ClobberMemory();
  }
  state.counters["per_element"] = {static_cast<double>(element_count * kLanes),
                                   benchmark::Counter::kIsIterationInvariantRate | benchmark::Counter::kInvert};
}

void time_uniforms(benchmark::State& state) {
  measure_per_element(state, kArraySize,
                      [](Random& random, const Lanes*, Lanes* out) { random.draw_uniform(out, kArraySize); });
}
void time_normals(benchmark::State& state) {
  measure_per_element(state, kArraySize,
                      [](Random& random, const Lanes*, Lanes* out) { random.draw_normal(out, kArraySize); });
}
void time_exponentials(benchmark::State& state) {
  measure_per_element(state, kArraySize, [](Random&, const Lanes* in, Lanes* out) { exp(in, out, kArraySize); });
}
void time_logarithms(benchmark::State& state) {
  measure_per_element(state, kArraySize, [](Random&, const Lanes* in, Lanes* out) { log(in, out, kArraySize); });
}
void time_matrix_products(benchmark::State& state) {
  const std::vector<double> matrix(kArraySize * kArraySize, 0.5);
  measure_per_element(state, matrix.size(), [&](Random&, const Lanes* in, Lanes* out) {
    multiply(matrix.data(), kArraySize, kArraySize, ProductKind::kFull, in, out);
  });
}

BENCHMARK(time_uniforms);
BENCHMARK(time_normals);
BENCHMARK(time_exponentials);
BENCHMARK(time_logarithms);
BENCHMARK(time_matrix_products);

}  // namespace
}  // namespace lockstep::simd
