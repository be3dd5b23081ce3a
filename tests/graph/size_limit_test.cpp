// The limits on the size of a graph.
#include "graph/size_limit.hpp"

#include <gtest/gtest.h>
#include <sys/resource.h>

#include <string>

#include "graph/graph.hpp"

namespace lockstep::graph {
namespace {

/// Records a loop whose iteration i adds `get_node_count(i)` nodes, until the graph has `max_node_count` nodes.
template <class GetNodeCount>
void record_loop(Graph& graph, std::size_t iteration_count, std::size_t max_node_count, GetNodeCount get_node_count) {
  const Recording recording(graph);
  Real x = graph.add_input();
  LoopGrowthMonitor monitor(iteration_count);
  for (std::size_t i = 0; i < iteration_count && graph.size() < max_node_count; ++i) {
    for (std::size_t k = get_node_count(i); k > 0; --k) x = floor(x);
    monitor.record_iteration();
  }
}

TEST(SizeLimit, RefusesCountsAboveTheFixedLimits) {
  EXPECT_NO_THROW(check_node_count(kNodeCheckInterval));
  EXPECT_THROW(check_node_count(kMaxNodeCount + 1), SizeLimitError);
  EXPECT_NO_THROW(check_coefficient_count(kMaxCoefficientCount));
  EXPECT_THROW(check_coefficient_count(kMaxCoefficientCount + 1), SizeLimitError);
}

TEST(SizeLimit, FollowsTheMemoryLimitOfTheProcess) {
#if defined(__SANITIZE_ADDRESS__)
  GTEST_SKIP() << "AddressSanitizer cannot run under a memory limit";
#elif defined(__has_feature)
#if __has_feature(address_sanitizer)
  GTEST_SKIP() << "AddressSanitizer cannot run under a memory limit";
#endif
#endif
  rlimit original{};
  ASSERT_EQ(getrlimit(RLIMIT_DATA, &original), 0);
  const rlimit lowered{1'000'000'000, original.rlim_max};
  ASSERT_EQ(setrlimit(RLIMIT_DATA, &lowered), 0);
  std::string message;
  try {
    check_node_count(50'000'000);
  } catch (const SizeLimitError& error) {
    message = error.what();
  }
  setrlimit(RLIMIT_DATA, &original);
  EXPECT_NE(message.find("1.0 GB of memory"), std::string::npos) << message;
}

TEST(SlowLoopGrowthMonitor, RefusesASteadyLoopEarly) {
  Graph graph;
  EXPECT_THROW(record_loop(graph, 100'000'000, 10'000'000, [](std::size_t) { return 3; }), SizeLimitError);
}

TEST(SlowLoopGrowthMonitor, DoesNotExtrapolateAFallingRate) {
  // At its initial rate this triangular loop would exceed the limit, but it has only 180 million nodes.
  constexpr std::size_t kIterationCount = 19'000;
  Graph graph;
  EXPECT_NO_THROW(record_loop(graph, kIterationCount, 10'000'000, [](std::size_t i) { return kIterationCount - i; }));
}

}  // namespace
}  // namespace lockstep::graph
