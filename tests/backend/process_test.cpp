// Generated code in processes with an unusual address space or security policy.
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <lockstep/error.hpp>
#include <vector>

#include "backend/support.hpp"
#include "core/cancellation.hpp"

namespace lockstep::backend {
namespace {

// From <linux/prctl.h> of Linux 6.3.
constexpr int kSetMemoryDenyWriteExecute = 65;
constexpr int kGetMemoryDenyWriteExecute = 66;
constexpr int kRefuseExecGain = 1;

/// Machine code that reads a section of constants.
Kernel compile_native_exp() {
  return compile_sum(1, [](auto x) { return exp(x[0]); }, {.compiler = {.mode = compiler::ExecutionMode::kNative}});
}

bool computes_exp(const Kernel& kernel) {
  const simd::Lanes x = simd::broadcast(1);
  simd::Lanes value;
  KernelExecutor(kernel).evaluate_sum(&x, &value, nullptr);
  return std::abs(value[0] - std::exp(1)) < 1e-15;
}

TEST(AddressSpace, CodeReachesItsConstantsWhenFreePagesAreGigabytesApart) {
  constexpr std::size_t kGapSize = std::size_t{3} << 30;
  constexpr std::size_t kGapCount = 40;
  void* region = mmap(nullptr, kGapCount * kGapSize, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (region == MAP_FAILED) GTEST_SKIP() << "the address space is limited";
  char* gaps = static_cast<char*>(region);
  const auto page_size = static_cast<std::size_t>(getpagesize());
  for (std::size_t i = 0; i < kGapCount; ++i) munmap(gaps + i * kGapSize, page_size);

  std::vector<Kernel> kernels;
  for (std::size_t i = 0; i < kGapCount; ++i) EXPECT_TRUE(computes_exp(kernels.emplace_back(compile_native_exp())));
  for (std::size_t i = 0; i < kGapCount; ++i) munmap(gaps + i * kGapSize + page_size, kGapSize - page_size);
}

/// The policy cannot be undone, so each test applies it in a child process.
class WriteXorExecuteDeathTest : public ::testing::Test {
 protected:
  void SetUp() override {
    if (prctl(kGetMemoryDenyWriteExecute, 0, 0, 0, 0) < 0) GTEST_SKIP() << "the kernel has no PR_SET_MDWE";
    GTEST_FLAG_SET(death_test_style, "threadsafe");
  }

  /// Exits with 0 if the kernel is correct, and with 1 after printing an Error.
  [[noreturn]] static void run_kernel_and_exit(bool can_open_files) {
    if (prctl(kSetMemoryDenyWriteExecute, kRefuseExecGain, 0, 0, 0) != 0) std::_Exit(2);
    try {
      const rlimit no_files{0, 0};
      if (!can_open_files && computes_exp(compile_native_exp())) setrlimit(RLIMIT_NOFILE, &no_files);
      std::_Exit(computes_exp(compile_native_exp()) ? 0 : 3);
    } catch (const Error& error) {
      std::fputs(error.what(), stderr);
      std::_Exit(1);
    }
  }
};

TEST_F(WriteXorExecuteDeathTest, RunsMachineCode) {
  EXPECT_EXIT(run_kernel_and_exit(true), ::testing::ExitedWithCode(0), "");
}

TEST_F(WriteXorExecuteDeathTest, NamesTheCauseIfNoMappingIsPossible) {
  EXPECT_EXIT(run_kernel_and_exit(false), ::testing::ExitedWithCode(1), "executable memory .Too many open files");
}

#if defined(__x86_64__)
TEST(InstructionSets, CodeForAvx512IsGeneratedAndLinkedOnAnyProcessor) {
  const Options options{.compiler = {.mode = compiler::ExecutionMode::kNative},
                        .instruction_set = simd::InstructionSet::kAvx512};
  const auto definition = [](auto x) { return floor(exp(x[0])) * lgamma(x[0]); };
  EXPECT_EQ(compile_sum(1, definition, options).get_statistics().native_group_count, 1);
}
#endif

TEST(Cancellation, InterruptsCompilation) {
  core::CancellationPoller poller([] { return true; }, {});
  const core::CancellationScope scope(&poller);
  EXPECT_THROW(compile_native_exp(), core::Cancelled);
}

}  // namespace
}  // namespace lockstep::backend
