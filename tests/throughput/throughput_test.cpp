// The figures of a throughput report are consistent. Their magnitudes depend on the machine, and are not tested.
#include <gtest/gtest.h>

#include <lockstep/error.hpp>
#include <lockstep/stan.hpp>
#include <lockstep/throughput.hpp>

#include "core/cancellation.hpp"

namespace lockstep {
namespace {

Model make_normal_model() {
  return StanProgram::from_source("parameters { vector[3] x; } model { x ~ std_normal(); }").model();
}

TEST(Throughput, HasARunForEachSamplerAndThreadCount) {
  const ThroughputReport report = measure_throughput(
      make_normal_model,
      {.samplers = {SamplerKind::metropolis, SamplerKind::hmc}, .thread_counts = {1, 2}, .seconds = 0.01});
  ASSERT_EQ(report.runs.size(), 4U);
  EXPECT_EQ(report.dimension, 3U);
  const Throughput& metropolis = report.runs[1];
  EXPECT_EQ(metropolis.run.sampler, "metropolis");
  EXPECT_EQ(metropolis.thread_count, 2U);
  EXPECT_DOUBLE_EQ(metropolis.evaluations_per_second, metropolis.steps_per_second);
  EXPECT_LT(metropolis.ess_per_second, 0.3 * metropolis.steps_per_second);
  EXPECT_GE(report.runs[2].evaluations_per_second, report.runs[2].steps_per_second);
  EXPECT_NE(to_table(report).find("hmc"), std::string::npos);
  EXPECT_NE(to_json(report).find("\"ess_per_second\""), std::string::npos);
}

// The model exists already, but is compiled on first use. Copying it takes nanoseconds, and compiling milliseconds.
TEST(Throughput, CompileTimeIncludesTheLazyCompilation) {
  const Model model = make_normal_model();
  const ThroughputOptions options{.samplers = {SamplerKind::hmc}, .thread_counts = {1}, .seconds = 0.001};
  EXPECT_GT(measure_throughput([&] { return Model(model); }, options).compile_seconds, 1e-4);
}

TEST(Throughput, IsCancelledByTheCallersPoller) {
  int poll_count = 0;
  core::CancellationPoller poller([&] { return ++poll_count > 3; });
  const core::CancellationScope scope(&poller);
  EXPECT_THROW(measure_throughput(make_normal_model, {.seconds = 1000}), core::Cancelled);
}

TEST(Throughput, RefusesADurationOfZero) {
  EXPECT_THROW(measure_throughput(make_normal_model, {.seconds = 0}), UsageError);
}

}  // namespace
}  // namespace lockstep
