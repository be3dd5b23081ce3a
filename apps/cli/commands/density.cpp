// lockstep density
#include <cmath>

#include "commands.hpp"
#include "lockstep/model.hpp"
#include "model_arguments.hpp"

namespace lockstep::cli {

int run_density_command(Command& command) {
  std::filesystem::path program_file;
  std::filesystem::path point_file;
  command.add_positional("MODEL", program_file, "A Stan program");
  const DataArguments data(command);
  command.add_option("--at", "FILE", point_file, "A value for each parameter, as declared").is_required = true;
  command.add_example("lockstep density polynomial.stan --data polynomial.csv --set order=1 --at point.json");

  return command.run([&] {
    const Model model = data.read_model(program_file, 0);
    const Density result = density(model, Data::read(point_file));
    print_result(command.get_common_options().json ? to_json(result) : to_table(result));
    if (!std::isfinite(result.log_density)) {
      print_warning("the log density is not finite: " + result.problem);
    }
    return kExitSuccess;
  });
}

}  // namespace lockstep::cli
