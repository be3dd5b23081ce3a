// Polling for cancellation, and the scope of a poller.
#include "core/cancellation.hpp"

#include <gtest/gtest.h>

#include <chrono>

namespace lockstep::core {
namespace {

constexpr std::chrono::seconds kNoInterval(0);

TEST(Cancellation, StaysCancelledAfterThePredicateReverts) {
  bool is_requested = false;
  CancellationPoller poller([&] { return is_requested; }, kNoInterval);
  EXPECT_FALSE(poller.is_cancelled());
  is_requested = true;
  EXPECT_TRUE(poller.is_cancelled());
  is_requested = false;
  EXPECT_TRUE(poller.is_cancelled());
}

TEST(Cancellation, DoesNotCallThePredicateWithinItsInterval) {
  int call_count = 0;
  CancellationPoller poller([&] { return ++call_count > 0; }, std::chrono::hours(1));
  EXPECT_FALSE(poller.is_cancelled());
  EXPECT_EQ(call_count, 0);
}

TEST(Cancellation, AppliesTheInnermostScope) {
  CancellationPoller poller([] { return true; }, kNoInterval);
  {
    const CancellationScope outer(&poller);
    {
      const CancellationScope inner(nullptr);
      EXPECT_NO_THROW(check_cancellation());
    }
    EXPECT_THROW(check_cancellation(), Cancelled);
  }
  EXPECT_NO_THROW(check_cancellation());
}

}  // namespace
}  // namespace lockstep::core
