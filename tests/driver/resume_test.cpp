// Interrupted runs, which must continue with exactly the draws of an uninterrupted one.
#include <gmock/gmock.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <thread>

#include "driver/runs.hpp"
#include "io/storage/destination.hpp"
#include "io/storage/store.hpp"
#include "lockstep/callback.hpp"
#include "lockstep/error.hpp"
#include "support/temporary_directory.hpp"

namespace lockstep::driver {
namespace {

class Resume : public ::testing::Test {
 protected:
  Resume() {
    options_.seed = 11;
    options_.chains = 20;
    options_.if_exists = IfExists::kReplace;
  }

  Result run_uninterrupted(const Model& model) const { return sample(model, options_); }
  SampleOptions make_file_options() const {
    SampleOptions options = options_;
    options.output = path_;
    return options;
  }

  testing::TemporaryDirectory directory_;
  std::filesystem::path path_ = directory_ / "run.h5";
  SampleOptions options_;
};

/// Cancels after `poll_count` polls. There is one before each round of warm-up and each batch of draws, and one every
/// tenth of a second within them.
Hooks make_cancelling_hooks(int poll_count) {
  return {.cancelled = [remaining_count = std::make_shared<int>(poll_count)] { return --*remaining_count < 0; }};
}

class ResumeEachSampler : public Resume, public ::testing::WithParamInterface<SamplerKind> {};
INSTANTIATE_TEST_SUITE_P(, ResumeEachSampler,
                         ::testing::Values(SamplerKind::automatic, SamplerKind::metropolis, SamplerKind::independence,
                                           SamplerKind::hmc, SamplerKind::tempering),
                         [](const auto& test) { return std::string(to_string(test.param)); });

TEST_P(ResumeEachSampler, RepeatedStopsGiveTheDrawsOfAnUninterruptedRun) {
  const Model model = get_small_program().model(make_small_data());
  options_.sampler.kind = GetParam();
  options_.ess = 4000;
  int poll_count = 0;
  int warmup_poll_count = 0;
  // The last message comes at the end of warm-up.
  options_.hooks = {.message = [&](std::string_view) { warmup_poll_count = poll_count; },
                    .cancelled = [&] { return ++poll_count < 0; }};
  const Result expected = run_uninterrupted(model);

  SampleOptions first = make_file_options();
  first.hooks = make_cancelling_hooks(0);
  Result result = sample(model, first);
  int warmup_stop_count = 0;
  int sampling_stop_count = 0;
  for (int remaining_poll_count = warmup_poll_count; result.stop_reason == StopReason::kCancelled;) {
    ++(result.run.get_sampler_report() ? sampling_stop_count : warmup_stop_count);
    const int allowed_poll_count = remaining_poll_count > 0 ? (remaining_poll_count + 1) / 2 : 2;
    remaining_poll_count -= allowed_poll_count;
    result = resume(model, path_,
                    {.threads = 1 + (warmup_stop_count + sampling_stop_count) % 3,
                     .hooks = make_cancelling_hooks(allowed_poll_count)});
  }
  EXPECT_GE(warmup_stop_count, 3);
  EXPECT_GE(sampling_stop_count, 2);
  EXPECT_TRUE(have_same_draws(lockstep::Run::open(path_), expected.run));
  EXPECT_EQ(result.summary.min_ess, expected.summary.min_ess);
  EXPECT_EQ(lockstep::Run::open(path_).get_sampler_report()->history.size(),
            expected.run.get_sampler_report()->history.size());
}

TEST_F(Resume, ANonCentredRunContinuesFromAnyPhaseAndStoresTheModelsOwnDensity) {
  const Model model = StanProgram::from_source(R"(
    parameters { vector[2] x; real v; }
    model { v ~ normal(0, 3); x ~ normal(1, exp(v)); }
    generated quantities { real own = normal_lpdf(v | 0, 3) + normal_lpdf(x | 1, exp(v)); })")
                          .model({});
  options_.draws = 200;
  const Result expected = run_uninterrupted(model);
  EXPECT_THAT(expected.run.get_sampler_report()->reason, ::testing::HasSubstr("non-centred"));
  EXPECT_THAT(expected.run.values("lp"), ::testing::Pointwise(::testing::DoubleNear(1e-6), expected.run.values("own")));

  SampleOptions first = make_file_options();
  first.hooks = make_cancelling_hooks(0);
  for (Result result = sample(model, first); result.stop_reason == StopReason::kCancelled;)
    result = resume(model, path_, {.hooks = make_cancelling_hooks(result.run.get_sampler_report() ? 1 : 7)});
  EXPECT_TRUE(have_same_draws(lockstep::Run::open(path_), expected.run));
}

TEST_F(Resume, ALongModeSearchIsCancelledAndRepeated) {
  const auto call_count = std::make_shared<std::atomic<long>>(0);
  const Model model = callback_model({{"x"}, {"y"}}, on_point([=](std::span<const double> point) {
                                       if (++*call_count == 20)
                                         std::this_thread::sleep_for(std::chrono::milliseconds(250));
                                       return -0.5 * (point[0] * point[0] + point[1] * point[1]);
                                     }));
  options_.draws = 100;
  SampleOptions first = make_file_options();
  first.hooks.cancelled = [&] { return *call_count >= 20; };
  EXPECT_EQ(sample(model, first).stop_reason, StopReason::kCancelled);
  EXPECT_LT(*call_count, 200) << "the whole search takes over a thousand";
  EXPECT_TRUE(have_same_draws(resume(model, path_).run, run_uninterrupted(model).run));
}

// One draw takes seconds while `is_slow`, so the stop request arrives in the middle of it.
TEST_F(Resume, ARunThatIsCancelledWithinADrawContinuesExactly) {
  constexpr long kThin = 2000;
  std::atomic<bool> is_slow = false;
  std::atomic<long> call_count = 0;
  std::atomic<long> slow_call_count = 0;
  std::atomic<long> first_slow_call = -1;
  const Model model = callback_model({{"x"}}, on_point([&](std::span<const double> point) {
                                       if (++call_count == first_slow_call) is_slow = true;
                                       if (is_slow) {
                                         ++slow_call_count;
                                         std::this_thread::sleep_for(std::chrono::milliseconds(1));
                                       }
                                       return -0.5 * point[0] * point[0];
                                     }));
  options_.draws = 8;
  options_.sampler = {.kind = SamplerKind::metropolis, .thin = kThin};
  const Result expected = run_uninterrupted(model);

  const long calls_per_draw = kThin * static_cast<long>(options_.chains.value());
  first_slow_call = 2 * call_count - 4 * calls_per_draw - 100;
  SampleOptions first = make_file_options();
  first.hooks.cancelled = [&] { return is_slow.load(); };
  const Result stopped = sample(model, first);
  EXPECT_EQ(stopped.stop_reason, StopReason::kCancelled);
  EXPECT_LT(slow_call_count, calls_per_draw);
  EXPECT_GE(stopped.run.draws(), 1);
  is_slow = false;
  EXPECT_TRUE(have_same_draws(resume(model, path_).run, expected.run));
}

TEST_F(Resume, ExtendsAFinishedRunFromTheFileAlone) {
  options_.draws = 700;
  options_.keep = {"u"};
  const Result expected = sample(get_small_program(), make_small_data(), options_);
  options_.draws = 301;
  const Result shorter = sample(get_small_program(), make_small_data(), make_file_options());
  EXPECT_TRUE(have_same_draws(resume(path_, {.draws = 700}).run, expected.run));
  EXPECT_EQ(shorter.run.values("mu").size(), 20 * 301) << "the earlier result is still readable";
  EXPECT_THROW(resume(path_, {.draws = 699}), UsageError);

  const Result longer = resume(path_, {.ess = 30000});
  EXPECT_GE(longer.summary.min_ess, 30000);
  EXPECT_EQ(resume(path_).run.draws(), longer.run.draws()) << "a run that has met its goal stays as it is";
}

Model make_failing_normal(const std::shared_ptr<std::atomic<long>>& remaining_call_count, double mean = 0) {
  return callback_model({{"x"}, {"y"}}, on_point([=](std::span<const double> point) {
                          if (--*remaining_call_count == 0) throw std::domain_error("the solver diverged");
                          return -0.5 * ((point[0] - mean) * (point[0] - mean) + point[1] * point[1]);
                        }));
}

TEST_F(Resume, AnExceptionReachesTheCallerAndLeavesARunThatContinues) {
  const auto remaining_call_count = std::make_shared<std::atomic<long>>(0);
  const Model model = make_failing_normal(remaining_call_count);
  options_.ess = 4000;
  const Result expected = run_uninterrupted(model);
  const long call_count = -*remaining_call_count;
  for (const long failing_call : {50L, call_count / 2, call_count - 100}) {
    std::filesystem::remove(path_);
    *remaining_call_count = failing_call;
    EXPECT_THROW(sample(model, make_file_options()), std::domain_error);
    EXPECT_EQ(lockstep::Run::open(path_).draws() > 0, failing_call > 50);
    EXPECT_TRUE(have_same_draws(resume(model, path_).run, expected.run)) << failing_call;
  }
}

TEST_F(Resume, RefusesAnotherModelAndLeavesTheFileUnchanged) {
  const auto no_failure = std::make_shared<std::atomic<long>>(0);
  options_.draws = 20;
  sample(make_failing_normal(no_failure), make_file_options());
  const std::string before = testing::read_file_contents(path_);
  const auto get_resume_error = [&](const Model& model) {
    return testing::get_exception_message<Error>([&] { resume(model, path_, {.draws = 40}); });
  };
  EXPECT_THAT(get_resume_error(make_failing_normal(no_failure, 0.5)), ::testing::HasSubstr("another model"));
  EXPECT_THAT(get_resume_error(get_small_program().model(make_small_data())), ::testing::HasSubstr("another model"));
  EXPECT_THAT(testing::get_exception_message<Error>([&] { resume(path_); }), ::testing::HasSubstr("no Stan program"));
  EXPECT_TRUE(testing::read_file_contents(path_) == before);
}

/// Replaces the state of the checkpoint in `path` with one that no release can read, and calls `edit_status`.
void make_checkpoint_foreign(
    const std::filesystem::path& path,
    const std::function<void(storage::Status&)>& edit_status = [](storage::Status&) {}) {
  const auto store = storage::reopen_run_file(storage::open_locked(path));
  storage::Checkpoint checkpoint = store->get_contents().checkpoint;
  checkpoint.state.assign(8, std::byte{0});
  edit_status(checkpoint.status);
  store->commit(checkpoint, true);
}

TEST_F(Resume, RetuningKeepsTheDrawsTheThinningAndTheTotalsThroughRepeatedStops) {
  options_.draws = 101;
  options_.sampler.thin = 3;
  const Result original = sample(get_small_program(), make_small_data(), make_file_options());
  const std::vector<double> original_mu = original.run.values("mu");
  make_checkpoint_foreign(path_, [](storage::Status& status) { status.chain_statistics.at(2).divergence_count = 1; });
  std::filesystem::copy_file(path_, directory_ / "copy.h5");
  const Result expected = resume(directory_ / "copy.h5", {.draws = 400});

  Result result = resume(path_, {.draws = 400, .hooks = make_cancelling_hooks(0)});
  for (int poll_count = 1; result.stop_reason == StopReason::kCancelled; poll_count *= 2) {
    EXPECT_GE(lockstep::Run::open(path_).draws(), 101);
    result = resume(path_, {.hooks = make_cancelling_hooks(poll_count)});
  }
  EXPECT_TRUE(have_same_draws(result.run, expected.run));
  const std::vector<double> mu = result.run.values("mu");
  for (std::size_t index = 0; index < original_mu.size(); ++index) {
    ASSERT_EQ(mu[index / 101 * 400 + index % 101], original_mu[index]);
  }
  EXPECT_EQ(result.summary.run.thin, 3);
  EXPECT_EQ(result.run.get_chain_statistics().at(2).step_count, 3 * 400);
  EXPECT_GE(result.run.get_chain_statistics().at(2).divergence_count, 1);
  EXPECT_THAT(result.summary.warnings, ::testing::Contains(::testing::HasSubstr("tuned again")).Times(1));
  const std::vector<WarmupRound>& history = result.run.get_sampler_report().value().history;
  EXPECT_GT(history.size(), original.run.get_sampler_report().value().history.size());
  EXPECT_TRUE(std::ranges::is_sorted(history, {}, &WarmupRound::step_count));
}

TEST_F(Resume, RetuningKeepsTheFailureOfTheFirstWarmup) {
  options_.draws = 50;
  sample(get_small_program(), make_small_data(), make_file_options());
  std::filesystem::copy_file(path_, directory_ / "sound.h5");
  make_checkpoint_foreign(directory_ / "sound.h5");
  make_checkpoint_foreign(path_, [](storage::Status& status) {
    status.tuning.value().issues.push_back({.kind = WarmupIssueKind::kRecordedFailure, .recorded_text = "It drifted."});
  });
  EXPECT_TRUE(resume(directory_ / "sound.h5", {.draws = 2000}).summary.converged);
  const Summary summary = resume(path_, {.draws = 2000}).summary;
  EXPECT_FALSE(summary.converged);
  EXPECT_THAT(summary.warnings, ::testing::Contains("It drifted."));
}

TEST_F(Resume, ARunThatMeetsItsGoalIsNotRetuned) {
  options_.ess = 2000;
  const Result original = sample(get_small_program(), make_small_data(), make_file_options());
  make_checkpoint_foreign(path_);
  const Result result = resume(path_);
  EXPECT_TRUE(result.summary.converged);
  EXPECT_EQ(result.run.draws(), original.run.draws());
  EXPECT_EQ(result.summary.warnings, original.summary.warnings);
}

TEST_F(Resume, RetuningRefusesAnotherDensityButAcceptsALossyConstraint) {
  const auto no_failure = std::make_shared<std::atomic<long>>(0);
  options_.draws = 20;
  sample(make_failing_normal(no_failure), make_file_options());
  make_checkpoint_foreign(path_);
  const std::string before = testing::read_file_contents(path_);
  EXPECT_THAT(testing::get_exception_message<Error>(
                  [&] { resume(make_failing_normal(no_failure, 0.5), path_, {.draws = 40}); }),
              ::testing::HasSubstr("another model"));
  EXPECT_TRUE(testing::read_file_contents(path_) == before);
  EXPECT_EQ(resume(make_failing_normal(no_failure), path_, {.draws = 40}).run.draws(), 40);

  sample(StanProgram::from_source("parameters { unit_vector[4] u; } model { }"), {}, make_file_options());
  make_checkpoint_foreign(path_);
  EXPECT_EQ(resume(path_, {.draws = 40}).run.draws(), 40);
}

TEST_F(Resume, AnUpdateKeepsSettingsButNeverOldObservations) {
  const auto program = StanProgram::from_source(R"(
    data { int N; vector[N] y; real noise; int k; }
    parameters { real mu; }
    model { mu ~ normal(0, 10); y ~ normal(mu, noise); k ~ poisson_log(mu); })");
  options_.draws = 10;
  const Result first =
      sample(program, Data::from_json(R"({"N": 3, "y": [1, 2, 3], "noise": 0.5, "k": 7})"), make_file_options());
  Data more = Data::from_table("Y\n1\n2\n");
  EXPECT_THAT(testing::get_exception_message<Error>([&] { update(first.run, more, options_); }),
              ::testing::HasSubstr("'k'"));
  const Result second = update(lockstep::Run::open(path_), more.set("k", 4), options_);
  EXPECT_EQ(second.run.read_model_source().data.at(1).at("noise").values[0], 0.5);
  EXPECT_EQ(second.run.read_model_source().data.at(1).at("N").values[0], 2);
  EXPECT_THAT(update(second.run, more, options_).summary.warnings,
              ::testing::Contains(::testing::HasSubstr("counted again")));
}

TEST_F(Resume, AnUpdatedRunHoldsAllItsDataAndContinues) {
  options_.draws = 200;
  const Result first = sample(get_small_program(), make_small_data(), options_);
  const Data more = Data().set("N", 2).set("y", {5.0, 6.0});
  options_.seed = 12;
  const Result expected = update(first.run, more, options_);
  options_.draws = 90;
  EXPECT_EQ(update(first.run, more, make_file_options()).run.read_model_source().data.size(), 2);
  EXPECT_TRUE(have_same_draws(resume(path_, {.draws = 200}).run, expected.run));
  EXPECT_GT(expected.summary["mu"].mean, first.summary["mu"].mean + 0.5);
}

}  // namespace
}  // namespace lockstep::driver
