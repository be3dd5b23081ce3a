// New runs: repeatability, goals, options and hooks.
#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "driver/runs.hpp"
#include "lockstep/error.hpp"
#include "support/temporary_directory.hpp"

namespace lockstep::driver {
namespace {

using ::testing::Contains;
using ::testing::HasSubstr;

SampleOptions make_seeded_options(std::uint64_t seed) {
  SampleOptions options;
  options.seed = seed;
  return options;
}

const Model& get_small_model() {
  static const Model model = get_small_program().model(make_small_data());
  return model;
}

TEST(Sample, GivesTheSameDrawsAndStoppingPointOnAnyThreadsInMemoryOrOnDisk) {
  const testing::TemporaryDirectory directory;
  for (const std::size_t chains : {13, 100}) {
    SampleOptions options = make_seeded_options(7);
    options.chains = chains;
    options.threads = 1;
    const Result single_threaded = sample(get_small_model(), options);
    EXPECT_TRUE(single_threaded.summary.converged);
    EXPECT_GE(single_threaded.summary.min_ess, 10000);
    options.output = directory / "run.h5";
    options.if_exists = IfExists::kReplace;
    for (const std::size_t threads : {2, 5}) {
      options.threads = threads;
      EXPECT_TRUE(have_same_draws(single_threaded.run, sample(get_small_model(), options).run))
          << chains << " chains, " << threads;
    }
  }
}

// Streams that were shared, or shifted against each other, would repeat a value.
TEST(Sample, SharesNoStreamBetweenChainsOrNeighbouringSeeds) {
  std::set<double> generated;
  std::set<double> final_positions;
  for (const std::uint64_t seed : {7, 8}) {
    SampleOptions options = make_seeded_options(seed);
    options.chains = 100;
    options.draws = 50;
    const lockstep::Run run = sample(get_small_model(), options).run;
    const std::vector<double> u = run.values("u");
    generated.insert(u.begin(), u.end());
    const std::vector<double> mu = run.values("mu");
    for (std::size_t chain = 1; chain <= 100; ++chain) final_positions.insert(mu[chain * 50 - 1]);
  }
  EXPECT_EQ(generated.size(), 2 * 100 * 50);
  EXPECT_EQ(final_positions.size(), 2 * 100);
}

TEST(Sample, StoresTheDerivedValuesAndStatisticsOfEachDraw) {
  SampleOptions options = make_seeded_options(1);
  options.chains = 1;
  options.draws = 3000;
  options.sampler = {.kind = SamplerKind::metropolis, .thin = 1};
  const Result result = sample(get_small_model(), options);
  const std::vector<double> sigma = result.run.values("sigma");
  const std::vector<double> variance = result.run.values("variance");
  std::uint64_t current_run_length = 0;
  std::uint64_t longest_run_length = 0;
  for (std::size_t i = 1; i < sigma.size(); ++i) {
    ASSERT_DOUBLE_EQ(variance[i], sigma[i] * sigma[i]);
    current_run_length = sigma[i] == sigma[i - 1] ? current_run_length + 1 : 0;
    longest_run_length = std::max(longest_run_length, current_run_length);
  }
  EXPECT_EQ(result.run.get_chain_statistics().at(0).longest_rejection_run, longest_run_length);
  EXPECT_EQ(result.summary.run.evaluations, 3000);
  const Density last =
      density(get_small_model(), Data().set("mu", result.run.values("mu").back()).set("sigma", sigma.back()));
  EXPECT_NEAR(result.run.values("lp").back(), last.log_density + last.log_jacobian, 1e-9);
}

TEST(Sample, KeepsOnlyTheDerivedQuantitiesRequested) {
  SampleOptions options = make_seeded_options(1);
  options.keep = {"k"};
  const Result result = sample(get_small_model(), options);
  ASSERT_EQ(result.summary.variables.size(), 3);
  EXPECT_NEAR(result.summary["k"].mean, 3, 5 * result.summary["k"].mcse_mean);
  options.keep = {"kk"};
  EXPECT_THROW(sample(get_small_model(), options), UsageError);
}

TEST(Sample, DoesNotTrustAShortRunOrOneThatReachedItsTimeLimitInWarmup) {
  SampleOptions options = make_seeded_options(1);
  options.draws = 5;
  EXPECT_FALSE(sample(get_small_model(), options).summary.converged);
  options.max_time = 1e-9;
  const Result result = sample(get_small_model(), options);
  EXPECT_EQ(result.stop_reason, StopReason::kTimeLimit);
  EXPECT_FALSE(result.summary.converged);
  EXPECT_THAT(result.summary.warnings, Contains(HasSubstr("during warm-up")));
}

TEST(Sample, RefusesDrawsThatCannotFitBeforeItStarts) {
  const testing::TemporaryDirectory directory;
  SampleOptions options = make_seeded_options(1);
  options.draws = 1'000'000'000'000;
  options.output = directory / "run.h5";
  EXPECT_THAT(testing::get_exception_message<InsufficientStorageError>([&] { sample(get_small_model(), options); }),
              HasSubstr("1.7 PB"));
  EXPECT_EQ(directory.count_files(), 0);
}

TEST(Sample, LeavesTheOldRunWhenTheNewOneCannotStart) {
  const testing::TemporaryDirectory directory;
  SampleOptions options = make_seeded_options(1);
  options.output = directory / "run.h5";
  options.if_exists = IfExists::kReplace;
  options.commit_seconds = 0;
  std::ofstream(options.output) << "old";
  const auto program_without_support =
      StanProgram::from_source("parameters { real x; } model { target += log(-1 - square(x)); }");
  EXPECT_THROW(sample(program_without_support, {}, options), Error);
  options.hooks.cancelled = [] { return true; };
  EXPECT_EQ(sample(get_small_model(), options).stop_reason, StopReason::kCancelled);
  EXPECT_EQ(testing::read_file_contents(options.output), "old");
  EXPECT_EQ(directory.count_files(), 1);
}

TEST(Sample, ThinsMoreWhenADrawHasMoreValues) {
  const auto program = StanProgram::from_source(
      "parameters { real x; } model { x ~ normal(0, 1); } generated quantities { vector[500] y = rep_vector(x, 500); "
      "}");
  SampleOptions options;
  options.seed = 1;
  options.draws = 20;
  options.sampler.kind = SamplerKind::metropolis;
  const std::size_t thin_with_all = sample(program, {}, options).run.get_metadata().thin;
  options.keep.emplace();
  EXPECT_GT(thin_with_all, sample(program, {}, options).run.get_metadata().thin);
}

TEST(Sample, NamesTheOptionThatViolatesItsConstraint) {
  const auto get_error = [](const std::function<void(SampleOptions&)>& invalidate) {
    SampleOptions options;
    invalidate(options);
    return testing::get_exception_message<UsageError>([&] { validate(options); });
  };
  EXPECT_THAT(get_error([](auto& options) { options.chains = 0; }), HasSubstr("`chains` is 0"));
  EXPECT_THAT(get_error([](auto& options) { options.threads = 0; }), HasSubstr("`threads` is 0"));
  EXPECT_THAT(get_error([](auto& options) { options.ess = kUndefined; }), HasSubstr("`ess` is nan"));
  EXPECT_THAT(get_error([](auto& options) { options.max_time = -1; }), HasSubstr("`max_time` is -1"));
  EXPECT_THAT(get_error([](auto& options) { options.ess = options.draws.emplace(100); }), HasSubstr("only one"));
  EXPECT_THAT(get_error([](auto& options) { options.init_radius = -1; }), HasSubstr("`init` is -1"));
}

TEST(Sample, StartsWithinTheInitialRadius) {
  const Model model = StanProgram::from_source("parameters { real<lower=0> x; } model { x ~ gamma(1e4, 1); }").model();
  SampleOptions options = make_seeded_options(1);
  options.draws = 1;
  options.sampler = {.kind = SamplerKind::metropolis, .beta = 1e-9, .warmup = 0, .thin = 1};
  for (const double radius : {0.0, 0.1}) {
    options.init_radius = radius;
    const auto [minimum, maximum] = std::ranges::minmax(sample(model, options).run.values("x"));
    EXPECT_GE(std::log(minimum), -radius - 1e-6);
    EXPECT_LE(std::log(maximum), radius + 1e-6);
    EXPECT_GE(std::log(maximum / minimum), radius);
  }
}

TEST(Sample, RedrawsInitialPointsWithoutAFiniteDensity) {
  const Model model = StanProgram::from_source("parameters { real x; } model { target += log(x - 0.9); }").model();
  EXPECT_GT(draw_initial_values(model, 1, 1).at("x").values.at(0), 0.9);
  EXPECT_THAT(testing::get_exception_message<Error>([&] { draw_initial_values(model, 0.5, 1); }),
              HasSubstr("not finite"));
}

TEST(Sample, ReportsTheWarningsOfWarmupBeforeTheFirstDraw) {
  const auto improper = StanProgram::from_source("parameters { real drifting; } model { }");
  SampleOptions options = make_seeded_options(1);
  options.draws = 1000;
  std::vector<std::string> warnings;
  options.hooks.warning = [&](std::string_view warning) { warnings.emplace_back(warning); };
  options.hooks.cancelled = [&] { return !warnings.empty(); };
  const Result result = sample(improper, {}, options);
  EXPECT_EQ(result.run.draws(), 0);
  ASSERT_THAT(warnings, Contains(HasSubstr("drifting")));
  EXPECT_THAT(result.summary.warnings, ::testing::IsSupersetOf(warnings));
}

TEST(Sample, NamesTheLineAndTheValueOfANanDensity) {
  const auto program = StanProgram::from_source(R"(parameters { real x; }
    model {
      x ~ normal(1, 1);
      target += sqrt(x);
    })");
  SampleOptions options = make_seeded_options(1);
  options.draws = 200;
  EXPECT_THAT(sample(program, {}, options).summary.warnings,
              Contains(::testing::AllOf(HasSubstr("NaN"), HasSubstr("model.stan:4"))));
}

}  // namespace
}  // namespace lockstep::driver
