// Exact laws of a run: the same draws however it is divided or interrupted, and no allocation while sampling.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <barrier>
#include <cmath>
#include <thread>

#include "allocations.hpp"
#include "core/cancellation.hpp"
#include "harness.hpp"
#include "lockstep/error.hpp"
#include "support/function_target.hpp"

namespace lockstep::mcmc {
namespace {

/// A communicator whose ranks are threads.
class ThreadCommunicator final : public Communicator {
 public:
  struct SharedState {
    explicit SharedState(std::size_t rank_count)
        : parts(rank_count), barrier(static_cast<std::ptrdiff_t>(rank_count)) {}
    std::vector<Bytes> parts;
    std::barrier<> barrier;
  };

  ThreadCommunicator(SharedState& shared, std::size_t rank) : shared_(shared), rank_(rank) {}
  std::size_t get_rank() const override { return rank_; }
  std::size_t get_rank_count() const override { return shared_.parts.size(); }
  Bytes all_gather(std::span<const std::byte> local_bytes) override {
    shared_.parts[rank_].assign(local_bytes.begin(), local_bytes.end());
    shared_.barrier.arrive_and_wait();
    Bytes all;
    for (const Bytes& part : shared_.parts) all.insert(all.end(), part.begin(), part.end());
    shared_.barrier.arrive_and_wait();
    return all;
  }

 private:
  SharedState& shared_;
  std::size_t rank_;
};

/// The target has two modes, so that a run uses every kind of state.
support::BlockTarget make_double_well() {
  return support::make_point_target(2, true, [](const std::vector<double>& x, std::vector<double>& gradient) {
    const double well = x[0] * x[0] - 9;
    gradient[0] = -well * x[0];
    gradient[1] = -x[1];
    return -well * well / 4 - x[1] * x[1] / 2;
  });
}

/// Returns the checkpoint after 20 draws. If `interrupted`, it is checkpoint and restored after every round and every
/// draw.
Bytes run_and_save(Communicator& communicator, const WarmupRequest& request, bool interrupted) {
  const support::BlockTarget target = make_double_well();
  Warmup warmup(target, request, communicator);
  while (!warmup.is_done()) {
    if (interrupted) warmup = Warmup::restore(target, request, communicator, warmup.save());
    warmup.advance();
  }
  Sampler sampler = std::move(warmup).finish();
  const BlockRange range =
      get_block_range(get_block_count(request.chain_count), communicator.get_rank(), communicator.get_rank_count());
  for (int call = 0; call < (interrupted ? 20 : 1); ++call) {
    if (interrupted) sampler = Sampler::restore(target, request.options, communicator, sampler.save());
    for (std::size_t b = range.begin; b < range.end; ++b) sampler.advance(b, interrupted ? 1 : 20, [](const Block&) {});
  }
  return sampler.save();
}

class EachKind : public testing::TestWithParam<SamplerKind> {
 protected:
  WarmupRequest request_{.options = {.kind = GetParam()}, .chain_count = 100, .seed = 5};
  Communicator single_process_;
};

INSTANTIATE_TEST_SUITE_P(Laws, EachKind,
                         testing::Values(SamplerKind::automatic, SamplerKind::metropolis, SamplerKind::independence,
                                         SamplerKind::hmc, SamplerKind::tempering),
                         [](const auto& info) { return std::string(to_string(info.param)); });

TEST_P(EachKind, GivesTheSameBitsWhenInterruptedOrSpreadOverRanks) {
  const Bytes expected = run_and_save(single_process_, request_, false);
  EXPECT_TRUE(run_and_save(single_process_, request_, true) == expected);

  ThreadCommunicator::SharedState shared(5);
  std::vector<std::thread> threads;
  for (std::size_t rank = 0; rank < 5; ++rank) {
    threads.emplace_back([&, rank] {
      ThreadCommunicator communicator(shared, rank);
      EXPECT_TRUE(run_and_save(communicator, request_, false) == expected);
    });
  }
  for (std::thread& thread : threads) thread.join();
}

TEST_P(EachKind, GivesTheSameBitsWhenWarmupIsCancelled) {
  const support::BlockTarget target = make_double_well();
  Warmup warmup(target, request_, single_process_);
  std::size_t saved_cancellation_count = 0;
  while (!warmup.is_done()) {
    Bytes checkpoint = warmup.save();
    core::CancellationPoller poller([] { return true; }, {});
    try {
      const core::CancellationScope scope(&poller);
      warmup.advance();
    } catch (const core::Cancelled&) {
      if (warmup.can_save()) {
        checkpoint = warmup.save();
        ++saved_cancellation_count;
      }
      warmup = Warmup::restore(target, request_, single_process_, checkpoint);
      warmup.advance();
    }
  }
  EXPECT_GT(saved_cancellation_count, 0);
  EXPECT_TRUE(std::move(warmup).finish().save() == run_warmup(target, request_).save());
}

TEST_P(EachKind, SavesCheckpointsOfConstantSizeWhileSampling) {
  const support::BlockTarget target = make_double_well();
  Sampler sampler = run_warmup(target, request_);
  const std::size_t initial_size = sampler.save().size();
  sampler.advance(0, 300, [](const Block&) {});
  EXPECT_EQ(sampler.save().size(), initial_size);
}

TEST_P(EachKind, TakesExactlyTheRequestedWarmupSteps) {
  const support::BlockTarget target = make_double_well();
  for (const std::size_t steps : {0, 1, 5, 30, 101, 1000}) {
    request_.options.warmup = steps;
    Sampler sampler = run_warmup(target, request_);
    EXPECT_EQ(sampler.get_block(6).iteration_index, steps);
    sampler.advance(6, 10, [](const Block& block) { EXPECT_TRUE(std::isfinite(block.log_density[0])); });
    if (GetParam() == SamplerKind::automatic) continue;
    EXPECT_EQ(sampler.get_report().kind, GetParam());
  }
}

TEST_P(EachKind, AllocatesNothingWhileSampling) {
  const support::BlockTarget target = make_double_well();
  Sampler sampler = run_warmup(target, request_);
  const std::size_t before = get_allocation_count();
  sampler.advance(0, 100, [](const Block&) {});
  EXPECT_GT(before, 0);
  EXPECT_EQ(get_allocation_count(), before);
}

TEST(Checkpoint, IsRejectedWhenTruncatedOrOfAnotherModel) {
  Communicator single_process;
  const support::BlockTarget target = support::make_normal_target(2);
  const Bytes checkpoint = run_warmup(target, {}).save();
  EXPECT_TRUE(can_restore(checkpoint));
  EXPECT_FALSE(can_restore(std::span(checkpoint).subspan(1)));
  for (std::size_t size = 0; size < checkpoint.size(); size += 97) {
    EXPECT_THROW(Sampler::restore(target, {}, single_process, std::span(checkpoint).first(size)), Error);
  }
  EXPECT_THROW(Sampler::restore(support::make_normal_target(3), {}, single_process, checkpoint), Error);
  EXPECT_THROW(Warmup::restore(target, {}, single_process, checkpoint), Error);
}

TEST(Options, NameTheViolatedConstraint) {
  const auto expect_rejection = [](const SamplerOptions& options, const std::string& expected_text) {
    EXPECT_THAT([&] { validate(options); }, testing::ThrowsMessage<UsageError>(testing::HasSubstr(expected_text)));
  };
  expect_rejection({.beta = -1}, "`beta` is -1, but must be positive");
  expect_rejection({.beta = NAN}, "`beta` is nan");
  expect_rejection({.target_acceptance = 1}, "between 0 and 1");
  expect_rejection({.beta = 1, .target_acceptance = 0.3}, "only one");
  expect_rejection({.thin = 0}, "`thin` is 0");
  expect_rejection({.kind = SamplerKind::hmc, .proposal = ProposalKind::uniform},
                   "`proposal` is for `sampler.kind` = metropolis");
  EXPECT_THAT([] { parse_sampler("nuts"); },
              testing::ThrowsMessage<UsageError>(testing::HasSubstr("auto, metropolis")));
  EXPECT_EQ(parse_proposal("uniform"), ProposalKind::uniform);
}

}  // namespace
}  // namespace lockstep::mcmc
