// Kernels equal the reference evaluator on random graphs, in each configuration of the backend.
#include "backend/support.hpp"
#include "support/random_graph.hpp"

namespace lockstep::backend {
namespace {

using testing::RandomGraph;

TEST(SlowRandomGraphs, SumsAndGradientsMatchOnEveryVectorWidth) {
  for (const Options& options : make_backend_configurations()) {
    const unsigned graph_count = get_vector_width(options) == 0 ? 200 : 8;
    for (unsigned seed = 0; seed < graph_count; ++seed) {
      SCOPED_TRACE(::testing::Message() << "width " << get_vector_width(options) << ", graph " << seed);
      const RandomGraph reference(seed + 1000 * get_vector_width(options));
      RandomGraph compiled(seed + 1000 * get_vector_width(options));
      const Kernel kernel = Kernel::compile_sum(std::move(compiled.graph), compiled.sum, options);
      ASSERT_NO_FATAL_FAILURE(expect_matches_reference(kernel, reference.graph, reference.sum,
                                                       make_random_block(RandomGraph::kInputCount, seed)));
    }
  }
}

TEST(RandomGraphs, OutputsMatch) {
  for (unsigned seed = 0; seed < 30; ++seed) {
    RandomGraph random(seed);
    random.values.insert(random.values.end(), {2.5, random.sum, random.values.back()});
    const simd::LaneVector block = make_random_block(RandomGraph::kInputCount, seed);
    simd::LaneVector outputs(random.values.size());
    KernelExecutor(Kernel::compile_outputs(random.graph, random.values)).evaluate_outputs(block.data(), outputs.data());
    const std::vector<double> expected =
        graph::evaluate_outputs(random.graph, simd::get_lane(block, 11), random.values);
    for (std::size_t i = 0; i < expected.size(); ++i) {
      ASSERT_NEAR(outputs[i][11], expected[i], 1e-11 * (1 + std::abs(expected[i]))) << "graph " << seed;
    }
  }
}

}  // namespace
}  // namespace lockstep::backend
