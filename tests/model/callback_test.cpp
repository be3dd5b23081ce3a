// Callbacks: their inputs, their threads, and the propagation of their results and exceptions.
#include <atomic>
#include <chrono>
#include <lockstep/eigen.hpp>
#include <lockstep/sample.hpp>
#include <mutex>
#include <set>
#include <thread>

#include "model/evaluation.hpp"
#include "parallel/parallel.hpp"
#include "support/temporary_directory.hpp"

namespace lockstep::test {
namespace {

void define_mean_and_scale(Builder& b) {
  b.prior(b.parameter("mean"), normal(0, 3));
  b.prior(b.parameter("scale", positive()), exponential(1));
}

/// The log likelihood of the observation 2.
double compute_likelihood(std::span<const double> x, std::span<double> gradient) {
  const double z = (2 - x[0]) / x[1];
  if (!gradient.empty()) {
    gradient[0] = z / x[1];
    gradient[1] = (z * z - 1) / x[1];
  }
  return compute_normal_log_density(z, 0, 1) - std::log(x[1]);
}

void compute_block_likelihood(const Points& x, LogDensities log_density, Gradients gradient) {
  const auto z = ((2 - x.col(0)) / x.col(1)).eval();
  log_density = -0.5 * z.square() - x.col(1).log() + compute_normal_log_density(0, 0, 1);
  if (gradient.size() > 0) gradient << z / x.col(1), (z.square() - 1) / x.col(1);
}

TEST(Callback, OnAPointOrABlockEqualsTheBuilder) {
  const Model traced([](Builder& b) {
    const Real mean = b.parameter("mean");
    const Real scale = b.parameter("scale", positive());
    b.prior(mean, normal(0, 3));
    b.prior(scale, exponential(1));
    b.observe(2, normal(mean, scale));
  });
  const std::vector position{0.7, -0.4};
  for (const Callback& callback : {on_point(compute_likelihood), on_block(compute_block_likelihood)}) {
    const Model model = callback_model(define_mean_and_scale, callback);
    for (const model::TermSelection& terms :
         {model::TermSelection{}, {.jacobian = false}, {.prior = false}, {.likelihood = false}}) {
      const auto expected = traced.get_core().make_density(terms);
      const auto actual = model.get_core().make_density(terms);
      EXPECT_NEAR(evaluate_log_density(*actual, position), evaluate_log_density(*expected, position), 1e-14);
      for (const int i : {0, 1})
        EXPECT_NEAR(evaluate_gradient(*actual, position)[i], evaluate_gradient(*expected, position)[i], 1e-14);
    }
  }
}

TEST(Callback, ReceivesOnlyActivePointsThatThePriorAllows) {
  std::multiset<double> seen;
  const auto prior = [](Builder& b) { b.prior(b.parameter("x"), uniform(0, 10)); };
  const auto record_point = [&](std::span<const double> x) { return *seen.insert(x[0]); };
  const auto record_block = [&](const Points& x, LogDensities log_density) {
    seen.insert(x.data(), x.data() + x.size());
    log_density = x.col(0);
  };
  const simd::Lanes position{{1, -1, std::nan(""), 4, 5}};
  simd::Lanes value;
  for (const Callback& callback : {on_point(record_point), on_block(record_block)}) {
    seen.clear();
    callback_model(prior, callback, {.serial = true})
        .get_core()
        .get_target()
        .make_evaluator()
        ->evaluate(&position, &value, nullptr, 0b1111);
    EXPECT_EQ(std::set(seen.begin(), seen.end()), (std::set{1.0, 4.0}));
    EXPECT_EQ(value[1], -kInfinity);
    EXPECT_NEAR(value[3], 4 - std::log(10), 1e-15);
  }
}

TEST(Callback, AWholePosteriorIsNotTreatedAsALikelihood) {
  const Model model = callback_model({{"x", 0, 1}}, on_point([](std::span<const double>) { return std::nan(""); }));
  EXPECT_TRUE(
      fails_with("separate prior and likelihood", [&] { model.get_core().make_density({.likelihood = false}); }));
  EXPECT_EQ(model.get_core().get_target().explain_non_finite_density(std::vector{0.0}),
            "the callback returns nan at x = 0.5");
  EXPECT_FALSE(model.get_core().get_target().get_traits().has_gradient);
}

TEST(Callback, ASlowCallbackUsesSeveralThreadsEachWithItsOwnInstance) {
  std::atomic<int> instance_count = 0;
  std::atomic<int> foreign_call_count = 0;
  std::mutex mutex;
  std::set<std::thread::id> threads;
  const Callback callback = one_per_thread([&] {
    ++instance_count;
    return on_point([&, owner = std::this_thread::get_id()](std::span<const double> x) {
      foreign_call_count += owner != std::this_thread::get_id();
      std::this_thread::sleep_for(std::chrono::microseconds(200));
      const std::scoped_lock lock(mutex);
      threads.insert(owner);
      return -x[0];
    });
  });
  const Model model = callback_model({{"x"}}, callback);
  parallel::run_in_arena(3, [&] {
    const auto evaluator = model.get_core().get_target().make_evaluator();
    const simd::Lanes position{{1, 2, 3, 4}};
    simd::Lanes value;
    for (int round = 0; round < 5000 && threads.size() < 2; ++round)
      evaluator->evaluate(&position, &value, nullptr, 0b1111);
    EXPECT_EQ(value[3], -4);
  });
  EXPECT_GE(threads.size(), 2);
  EXPECT_EQ(instance_count, threads.size() + 1);
  EXPECT_EQ(foreign_call_count, 0);
}

TEST(Callback, AFatalErrorOfThePriorThrowsOnlyWhileEnabled) {
  const auto define_prior = [](Builder& b) { b.fail_unless(b.parameter("x") < 1, [] { return "x is too large"; }); };
  const Model model = callback_model(define_prior, on_point([](std::span<const double> x) { return -x[0]; }));
  const auto evaluator = model.get_core().get_target().make_evaluator();
  const simd::Lanes position{{0.5, 2}};
  simd::Lanes value;
  evaluator->evaluate(&position, &value, nullptr, 0b11);
  EXPECT_EQ((std::vector{value[0], value[1]}), (std::vector{-0.5, -kInfinity}));
  evaluator->set_fatal_errors_enabled(true);
  EXPECT_TRUE(fails_with("x is too large", [&] { evaluator->evaluate(&position, &value, nullptr, 0b11); }));
}

TEST(Callback, AnExceptionReachesTheCallerAndTheRunResumes) {
  struct Crash {};
  std::atomic<long> remaining_call_count = std::numeric_limits<long>::max();
  const Model model = callback_model(define_mean_and_scale, on_point([&](std::span<const double> x) {
                                       if (--remaining_call_count < 0) throw Crash{};
                                       return compute_likelihood(x, {});
                                     }));
  const testing::TemporaryDirectory directory;
  SampleOptions options;
  options.sampler.kind = SamplerKind::metropolis;
  options.sampler.thin = 1;
  options.draws = 2000;
  options.chains = 4;
  options.seed = 3;
  options.commit_seconds = 0;
  const Result uninterrupted = sample(model, options);

  remaining_call_count = std::numeric_limits<long>::max() - remaining_call_count - 1000;
  options.output = directory / "run.h5";
  EXPECT_THROW(sample(model, options), Crash);
  EXPECT_LT(Run::open(options.output).draws(), 2000);
  remaining_call_count = std::numeric_limits<long>::max();
  EXPECT_EQ(resume(model, options.output).run.values("scale"), uninterrupted.run.values("scale"));
}

}  // namespace
}  // namespace lockstep::test
