// Declares the options of a run, and converts them to SampleOptions.
#include "sampling_arguments.hpp"

#include "lockstep/error.hpp"
#include "output_path.hpp"

namespace lockstep::cli {

void add_run_options(Command& command, RunOptions& options) {
  command.add_option("--ess", "N", options.ess,
                     "Stop when every parameter has R-hat < 1.01 and bulk and tail ESS >= N (10000)");
  command.add_option("--draws", "N", options.draws, "Stop at exactly N draws of each chain instead");
  command.add_option("--commit-every", "SECONDS", options.commit_seconds,
                     "The interval between commits, which bounds the work that a kill loses (2)");
}

SampleArguments::SampleArguments(Command& command) {
  SamplerOptions& sampler = options_.sampler;
  command.add_option("-o,--output", "FILE", options_.output,
                     "The run file (an unused name in the current directory, such as MODEL.h5)");
  command.add_flag("--force", force_, "Overwrite the output, once the new run has found initial points");
  command.add_flag("--no-output", no_output_, "Keep the draws in memory, and only print their summary");
  add_run_options(command, options_);
  command.add_option("--chains", "N", options_.chains, "The number of chains (32, and more for a larger --ess)");
  command.add_option("--seed", "N", options_.seed, "The same seed and options give the same draws (random)");
  add_init_option(command, init_);
  const auto parse_kept_name = [this](std::string_view name) {
    if (!options_.keep) options_.keep.emplace();
    if (!name.empty()) options_.keep->emplace_back(name);
  };
  command.add_argument(
      {"--keep", "NAME,...", "The derived quantities to store, or '' for none (all)", parse_kept_name, true});
  command.add_argument({"--sampler", "NAME", "auto, metropolis, independence, hmc or tempering (auto)",
                        [&sampler](std::string_view name) { sampler.kind = parse_sampler(name); }});
  command.add_argument({"--proposal", "NAME", "For metropolis: covariance, isotropic or uniform (covariance)",
                        [&sampler](std::string_view name) { sampler.proposal = parse_proposal(name); }});
  command.add_option("--beta", "B", sampler.beta, "A fixed proposal scale, in the unconstrained parameters (tuned)");
  command.add_option("--target-acceptance", "A", sampler.target_acceptance,
                     "The acceptance rate that tuning aims at (depends on the sampler)");
  command.add_option("--warmup", "N", sampler.warmup, "Warm-up steps of each chain (until adaptation has converged)");
  command.add_option("--thin", "K", sampler.thin, "Store every K-th step (1, unless storing costs more than it gains)");
}

SampleOptions SampleArguments::make_options(const std::filesystem::path& input_file, std::string_view default_suffix,
                                            const DataArguments& data) const {
  SampleOptions options = options_;
  if (no_output_ && !options.output.empty()) throw UsageError("--output and --no-output contradict each other");
  options.init_radius = init_.radius;
  validate(options);
  options.inputs = data.get_files();
  options.inputs.push_back(input_file);
  if (init_.file) options.inputs.push_back(*init_.file);
  options.if_exists = force_ ? IfExists::kReplace : IfExists::kRefuse;
  if (!options.output.empty()) {
    check_output_path(options.output, OutputFormat::kRunFile, options.inputs);
  } else if (!no_output_) {
    options.output = input_file.stem().concat(default_suffix);
    options.if_exists = IfExists::kNumber;
  }
  if (init_.file) options.init = Data::read(*init_.file);
  return options;
}

}  // namespace lockstep::cli
