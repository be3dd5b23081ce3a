// Reuse and exclusivity of pooled objects.
#include "core/object_pool.hpp"

#include <gtest/gtest.h>

#include <memory>

namespace lockstep::core {
namespace {

TEST(ObjectPool, MakesAnObjectOnlyWhileAllOthersAreLeased) {
  int object_count = 0;
  ObjectPool<int> pool([&] { return std::make_unique<int>(++object_count); });
  const auto first = pool.acquire();
  EXPECT_EQ(*first, 1);
  for (int iteration = 0; iteration < 3; ++iteration) EXPECT_EQ(*pool.acquire(), 2);
  EXPECT_EQ(object_count, 2);
}

}  // namespace
}  // namespace lockstep::core
