// Rebuilds a run's model from the program and the data in the run, optionally with a further data set.
#include <fmt/format.h>

#include <algorithm>

#include "driver/run_origin.hpp"
#include "io/storage/store.hpp"
#include "lockstep/error.hpp"
#include "lockstep/stan.hpp"
#include "model/model_core.hpp"
#include "stan/update/check_update.hpp"

namespace lockstep {
namespace {

StanProgram load_program(const Run& run, const ModelSource& source) {
  if (source.program.text.empty() || source.data.empty()) {
    throw Error(fmt::format(
        "{} holds no Stan program: it is a run of a C++ model or of another sampler. An operation that needs its "
        "density must be called through the library, with the model",
        run.file().empty() ? "the run" : run.file().string()));
  }
  return StanProgram::from_source(source.program.text, source.program.name);
}

Model build_model(const StanProgram& program, const ModelSource& source) {
  Model model = program.model(source.data.front(), source.seed);
  for (std::size_t set = 1; set < source.data.size(); ++set) {
    model = model::multiply_likelihoods(model, program.model(source.data[set], source.seed), source.split);
  }
  return model;
}

/// Copies to `more` the scalar settings of `last` that it lacks, such as a polynomial's order, and returns them as
/// `name=value`. Arrays and observations would count twice, and the size of a changed array is inferred again.
std::vector<std::string> carry_settings(const Data& last, std::span<const std::string> observed, Data& more) {
  std::vector<std::string> declared;
  for (const auto& array : last.arrays()) declared.push_back(array->name);
  std::vector<double> outdated_sizes;
  for (const auto& array : last.arrays()) {
    const DataArray* new_array = more.peek(array->name, declared);
    for (std::size_t axis = 0; new_array != nullptr && axis < std::min(array->shape.size(), new_array->shape.size());
         ++axis) {
      if (array->shape[axis] != new_array->shape[axis])
        outdated_sizes.push_back(static_cast<double>(array->shape[axis]));
    }
  }

  std::vector<std::string> carried;
  for (const auto& array : last.arrays()) {
    const bool is_setting = array->shape.empty() && std::ranges::count(observed, array->name) == 0 &&
                            std::ranges::count(outdated_sizes, array->values[0]) == 0;
    if (!is_setting || more.peek(array->name, declared) != nullptr) continue;
    more.set(*array);
    carried.push_back(fmt::format("{}={}", array->name, array->values[0]));
  }
  return carried;
}

bool have_equal_values(const Data& a, const Data& b) {
  return std::ranges::all_of(a.arrays(), [&b](const auto& array) {
    const DataArray* other = b.find(array->name);
    return other != nullptr && other->values == array->values;
  });
}

/// The parameters' elements at the last draw of a few chains.
std::vector<std::vector<double>> read_last_draws(const Run& run, const Model& model) {
  // Two points show whether a difference of densities is constant, and a third guards against a coincidence.
  constexpr std::size_t kMaxChainCount = 3;
  std::size_t element_count = 0;
  for (const Variable& parameter : model.parameters()) element_count += parameter.size();
  if (run.draws() == 0 || element_count == 0 || element_count > run.elements().size()) return {};
  std::vector<double> values(element_count * run.chains());
  run.read({0, element_count, run.draws() - 1, 1}, values.data());
  std::vector<std::vector<double>> draws(std::min(kMaxChainCount, run.chains()));
  for (std::size_t chain = 0; chain < draws.size(); ++chain) {
    for (std::size_t i = 0; i < element_count; ++i) draws[chain].push_back(values[i * run.chains() + chain]);
  }
  return draws;
}

}  // namespace

Result update(const Run& earlier, const Data& more, const SampleOptions& options, const Split& split) {
  ModelSource source = earlier.read_model_source();
  const StanProgram program = load_program(earlier, source);
  if (!split.prior_lines.empty() || !split.likelihood_lines.empty()) source.split = split;
  driver::RunOrigin origin{{}, {}, &earlier, source.split};

  Data next = more;
  const std::vector<std::string> carried =
      carry_settings(source.data.back(), earlier.get_reader().get_contents().header.observed, next);
  if (!carried.empty())
    origin.notes.push_back(fmt::format("Keeping {} from the earlier run.", fmt::join(carried, ", ")));
  const Data selected = program.select_data(next);
  if (std::ranges::any_of(source.data, [&](const Data& set) { return have_equal_values(selected, set); })) {
    origin.warnings.emplace_back("The new data equal a data set that the run already had, and are counted again.");
  }
  stan::UpdateRequest request{program.select_data(source.data.back()), selected, source.seed, source.split,
                              !carried.empty()};
  source.data.push_back(std::move(next));
  origin.make_model = [&](std::uint64_t) {
    Model model = build_model(program, source);
    request.draws = read_last_draws(earlier, model);
    stan::check_update(program.get_syntax_tree(), model, request);
    return model;
  };
  return driver::start_run(origin, options);
}

Result update(const Run& earlier, const Model& model, const SampleOptions& options) {
  return driver::start_run({[&](std::uint64_t) { return model; }, {}, &earlier}, options);
}

Model load_model(const Run& run) {
  const ModelSource source = run.read_model_source();
  return build_model(load_program(run, source), source);
}

}  // namespace lockstep
