// The three front ends on the polynomial workload: the time of a Metropolis step with each, and the evaluations that a
// slow callback needs to converge.
#include <benchmark/benchmark.h>

#include <atomic>
#include <chrono>
#include <cmath>
#include <lockstep/eigen.hpp>
#include <lockstep/lockstep.hpp>

namespace lockstep {
namespace {

const Data& get_observations() {
  static const Data data = Data::read(LOCKSTEP_SOURCE_DIR "/bench/workloads/polynomial.json");
  return data;
}

Model make_stan_model() {
  return StanProgram::read(LOCKSTEP_SOURCE_DIR "/bench/workloads/polynomial.stan").model(get_observations());
}

Model make_builder_model() {
  const auto define = [](Builder& model) {
    const std::vector<Real> x = model.data("x");
    const std::vector<Real> y = model.data("y");
    const std::vector<Real> c = model.parameters("c", {5}, between(-200, 200));
    const Real sigma2 = model.parameter("sigma2", positive());
    model.prior(c, uniform(-200, 200));
    model.add(-log(sigma2));
    for (std::size_t i = 0; i < x.size(); ++i) {
      model.observe(y[i], normal(c[0] + x[i] * (c[1] + x[i] * (c[2] + x[i] * (c[3] + x[i] * c[4]))), sqrt(sigma2)));
    }
  };
  return Model(define, get_observations());
}

/// The callback does almost no work, so the time of a step is the engine's overhead.
Model make_empty_block_model(std::vector<Parameter> parameters) {
  return callback_model(std::move(parameters), on_block([](const Points& x, LogDensities log_density) {
                          log_density = -0.5 * x.col(0).square();
                          for (Eigen::Index i = 1; i < x.cols(); ++i) log_density -= 0.5 * x.col(i).square();
                        }));
}
Model make_unbounded_block_model() { return make_empty_block_model({{.name = "x", .shape = {6}}}); }
Model make_bounded_block_model() { return make_empty_block_model({{"c", -200, 200, {5}}, {"sigma2", 0}}); }

void metropolis_step(benchmark::State& state, Model (*make)()) {
  const Model model = make();
  SampleOptions options;
  options.sampler.kind = SamplerKind::metropolis;
  options.sampler.thin = 100;
  options.draws = 200;
  options.threads = 1;
  options.seed = 1;
  for ([[maybe_unused]] auto iteration : state) {
    const RunMetadata facts = sample(model, options).summary.run;
    state.SetIterationTime(facts.seconds.sampling / static_cast<double>(*facts.evaluations));
  }
}
BENCHMARK_CAPTURE(metropolis_step, stan, make_stan_model)->UseManualTime()->Iterations(20);
BENCHMARK_CAPTURE(metropolis_step, builder, make_builder_model)->UseManualTime()->Iterations(20);
BENCHMARK_CAPTURE(metropolis_step, unbounded_block, make_unbounded_block_model)->UseManualTime()->Iterations(20);
BENCHMARK_CAPTURE(metropolis_step, bounded_block, make_bounded_block_model)->UseManualTime()->Iterations(20);

std::atomic<long> call_count;

/// The polynomial's posterior, as in versus_emcee.py. Each call takes at least `delay`.
Model make_slow_callback_model(std::chrono::microseconds delay) {
  const auto log_density = [delay, &x = get_observations().at("x").values,
                            &y = get_observations().at("y").values](std::span<const double> p) {
    ++call_count;
    for (const auto end = std::chrono::steady_clock::now() + delay; std::chrono::steady_clock::now() < end;) {
    }
    double squares = 0;
    for (std::size_t i = 0; i < x.size(); ++i)
      squares += std::pow(y[i] - (p[0] + x[i] * (p[1] + x[i] * (p[2] + x[i] * (p[3] + x[i] * p[4])))), 2);
    return -0.5 * squares / p[5] - (0.5 * static_cast<double>(x.size()) + 1) * std::log(p[5]);
  };
  return callback_model({{"c", -200, 200, {5}}, {"sigma2", 0}}, on_point(log_density), {.seconds_per_point = 1e-3});
}

/// The mean evaluation count over seeds, including warm-up. The count does not depend on the time that a call really
/// takes.
void evaluations_to_ess_1000(benchmark::State& state) {
  const Model model = make_slow_callback_model({});
  SampleOptions options;
  options.ess = 1000;
  options.seed = 0;
  call_count = 0;
  double converged = 0;
  for ([[maybe_unused]] auto iteration : state) {
    ++*options.seed;
    converged += sample(model, options).summary.converged ? 1 : 0;
  }
  state.counters["evaluations"] = {static_cast<double>(call_count), benchmark::Counter::kAvgIterations};
  state.counters["converged"] = {converged, benchmark::Counter::kAvgIterations};
}
BENCHMARK(evaluations_to_ess_1000)->Iterations(20)->Unit(benchmark::kMillisecond);

/// Four chains, which share one block, by the number of threads.
void millisecond_callback(benchmark::State& state) {
  const Model model = make_slow_callback_model(std::chrono::milliseconds(1));
  SampleOptions options;
  options.chains = 4;
  options.sampler.warmup = 200;
  options.draws = 400;
  options.threads = state.range(0);
  options.seed = 1;
  call_count = 0;
  for ([[maybe_unused]] auto iteration : state) sample(model, options);
  state.counters["evaluations"] = static_cast<double>(call_count);
}
BENCHMARK(millisecond_callback)->Arg(1)->Arg(2)->Iterations(1)->UseRealTime()->Unit(benchmark::kSecond);

}  // namespace
}  // namespace lockstep
