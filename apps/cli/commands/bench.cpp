// lockstep bench
#include "commands.hpp"
#include "lockstep/throughput.hpp"
#include "model_arguments.hpp"

namespace lockstep::cli {

int run_bench_command(Command& command) {
  std::filesystem::path program_file;
  std::vector<std::string> sampler_names;
  ThroughputOptions options;
  command.add_positional("MODEL", program_file, "A Stan program");
  const DataArguments data(command);
  command.add_option("--sampler", "NAME,...", sampler_names, "The samplers to time (all)");
  command.add_option("--threads", "N,...", options.thread_counts, "The thread counts to time (1, and all cores)");
  command.add_option("--chains", "N", options.chain_count, "The number of chains (32, or 16 for each thread)");
  command.add_option("--seconds", "S", options.seconds, "The approximate sampling time of each run (0.2)");
  command.add_option("--seed", "N", options.seed, "The seed of every run (1)");
  command.add_example("lockstep bench polynomial.stan --data polynomial.csv --set order=4");
  command.add_example("lockstep bench model.stan --data data.json --sampler auto,hmc --threads 1,4,16");

  return command.run([&] {
    for (const std::string& name : sampler_names) options.samplers.push_back(parse_sampler(name));
    const ThroughputReport report =
        measure_throughput([&] { return data.read_model(program_file, options.seed); }, options);
    print_result(command.get_common_options().json ? to_json(report) : to_table(report));
    return kExitSuccess;
  });
}

}  // namespace lockstep::cli
