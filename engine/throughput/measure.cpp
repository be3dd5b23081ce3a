// Times a model's compilation, its kernel and its samplers.
#include <fmt/core.h>

#include <algorithm>
#include <cerrno>
#include <chrono>
#include <cstdlib>
#include <cstring>
#include <filesystem>

#include "core/cancellation.hpp"
#include "driver/stop_monitor.hpp"
#include "lockstep/error.hpp"
#include "lockstep/sample.hpp"
#include "lockstep/throughput.hpp"
#include "lockstep/version.hpp"
#include "model/model_core.hpp"
#include "parallel/parallel.hpp"

namespace lockstep {
namespace {

constexpr std::size_t kCalibrationDrawCount = 100;
/// Bounds the size of the temporary run file, and the time to diagnose it.
constexpr double kMaxStoredValueCount = 2e7;
/// The shortest measurement of a kernel that is long against the clock's resolution and a context switch.
constexpr double kMinKernelSeconds = 0.02;

template <class Action>
double measure_seconds(Action action) {
  const auto start_time = std::chrono::steady_clock::now();
  action();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start_time).count();
}

/// The time of one evaluation for one chain, on one thread.
double measure_kernel_nanoseconds(const target::Target& target, bool with_gradient) {
  const auto evaluator = target.make_evaluator();
  const simd::LaneVector position(target.get_dimension(), simd::broadcast(0.1));
  simd::LaneVector gradient(target.get_dimension());
  simd::Lanes log_density;
  double seconds = 0;
  std::size_t repeat_count = 0;
  const auto evaluate_repeatedly = [&] {
    for (std::size_t repeat = 0; repeat < repeat_count; ++repeat) {
      evaluator->evaluate(position.data(), &log_density, with_gradient ? gradient.data() : nullptr, simd::kAllLanes);
    }
  };
  parallel::run_in_arena(1, [&] {
    while (seconds < kMinKernelSeconds) {
      core::check_cancellation();
      repeat_count = std::max<std::size_t>(1, 2 * repeat_count);
      seconds = measure_seconds(evaluate_repeatedly);
    }
  });
  return 1e9 * seconds / static_cast<double>(repeat_count * simd::kLanes);
}

class TemporaryDirectory {
 public:
  TemporaryDirectory() : path_(std::filesystem::temp_directory_path() / "lockstep-XXXXXX") {
    if (mkdtemp(path_.data()) == nullptr) {
      throw Error(fmt::format("cannot create the temporary directory {}: {}", path_, std::strerror(errno)));
    }
  }
  TemporaryDirectory(const TemporaryDirectory&) = delete;
  TemporaryDirectory& operator=(const TemporaryDirectory&) = delete;
  ~TemporaryDirectory() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
  }

  std::filesystem::path get_path() const { return path_; }

 private:
  std::string path_;
};

/// A short calibration run gives the draw count that takes `seconds`, and a run of that length is measured.
Throughput measure_run(const Model& model, SampleOptions options, double seconds) {
  const auto run_draws = [&](std::size_t draw_count) {
    options.draws = draw_count;
    return driver::run_under_active_poller(options, [&] { return sample(model, options); }).summary;
  };
  const Summary calibration = run_draws(kCalibrationDrawCount);
  const double max_draw_count =
      kMaxStoredValueCount / static_cast<double>(calibration.chains * (calibration.variables.size() + 1));
  const double draw_count =
      std::min(kCalibrationDrawCount * seconds / calibration.run.seconds.sampling, max_draw_count);
  const Summary summary =
      draw_count > kCalibrationDrawCount ? run_draws(static_cast<std::size_t>(draw_count)) : calibration;

  const double sampling_seconds = summary.run.seconds.sampling;
  return {.requested_sampler = options.sampler.kind,
          .thread_count = options.threads.value_or(0),
          .run = summary.run,
          .evaluations_per_second = static_cast<double>(summary.run.evaluations.value_or(0)) / sampling_seconds,
          .steps_per_second = static_cast<double>(summary.chains * summary.draws * summary.run.thin) / sampling_seconds,
          .ess_per_second = summary.min_ess / sampling_seconds,
          .converged = summary.converged};
}

std::vector<SamplerKind> list_applicable_samplers(const target::Traits& traits) {
  std::vector samplers{SamplerKind::automatic, SamplerKind::metropolis, SamplerKind::independence};
  if (traits.has_gradient) samplers.push_back(SamplerKind::hmc);
  samplers.push_back(SamplerKind::tempering);
  return samplers;
}

}  // namespace

ThroughputReport measure_throughput(const std::function<Model()>& make_model, const ThroughputOptions& options) {
  if (!(options.seconds > 0)) throw InvalidOptionError("seconds", fmt::format("{}", options.seconds), "be above 0");
  std::vector<std::size_t> thread_counts = options.thread_counts;
  if (thread_counts.empty()) {
    thread_counts.push_back(1);
    if (const std::size_t count = parallel::get_default_thread_count(); count > 1) thread_counts.push_back(count);
  }

  ThroughputReport report{.instruction_set = get_instruction_set()};
  std::optional<Model> model;
  report.compile_seconds = measure_seconds([&] {
    model = make_model();
    // The density is compiled when its first evaluator is made.
    model->get_core().get_target().make_evaluator();
  });
  const target::Target& target = model.value().get_core().get_target();
  report.dimension = target.get_dimension();
  report.chain_count =
      options.chain_count.value_or(simd::kLanes * std::max<std::size_t>(2, std::ranges::max(thread_counts)));
  report.density_nanoseconds = measure_kernel_nanoseconds(target, false);
  if (target.get_traits().has_gradient) report.gradient_nanoseconds = measure_kernel_nanoseconds(target, true);

  const TemporaryDirectory directory;
  SampleOptions sample_options;
  sample_options.chains = report.chain_count;
  sample_options.seed = options.seed;
  sample_options.output = directory.get_path() / "run.h5";
  sample_options.if_exists = IfExists::kReplace;
  for (const SamplerKind kind :
       options.samplers.empty() ? list_applicable_samplers(target.get_traits()) : options.samplers) {
    for (const std::size_t thread_count : thread_counts) {
      sample_options.sampler.kind = kind;
      sample_options.threads = thread_count;
      report.runs.push_back(measure_run(*model, sample_options, options.seconds));
    }
  }
  return report;
}

}  // namespace lockstep
