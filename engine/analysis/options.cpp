// The options of an analysis as they apply to each of its runs.
#include "analysis/options.hpp"

#include <algorithm>
#include <sstream>
#include <string>

#include "lockstep/error.hpp"
#include "model/model_core.hpp"
#include "simd/random.hpp"

namespace lockstep::analysis {
namespace {

/// Empty past the end of the program.
std::string get_source_line(const Candidate& candidate, std::size_t line_number) {
  std::istringstream source(candidate.model.get_core().get_source().text);
  std::string line;
  for (std::size_t i = 0; i < line_number; ++i) {
    if (!std::getline(source, line)) return {};
  }
  return line;
}

void erase_line(Split& split, std::size_t line) {
  std::erase(split.prior_lines, line);
  std::erase(split.likelihood_lines, line);
}

/// Whether the statement at `line` is ambiguous, or is a prior that depends on the observations.
bool is_ambiguous_without(const Candidate& candidate, AnalysisOptions options, std::size_t line) {
  const model::ModelCore& core = candidate.model.get_core();
  const Split full_split = resolve_options(options, candidate.run).split;
  erase_line(options.split, line);
  const Split split = resolve_options(options, candidate.run).split;
  try {
    const auto dependence = core.make_observations(split).prior_dependence;
    return dependence && dependence != core.make_observations(full_split).prior_dependence;
  } catch (const Error&) {
    return true;
  }
}

}  // namespace

AnalysisOptions resolve_options(AnalysisOptions options, const Run& run) {
  // Fewer simulations cannot resolve a p-value of 0.01.
  constexpr std::size_t kMinSimulationCount = 100;
  if (options.simulations && *options.simulations < kMinSimulationCount) {
    throw InvalidOptionError("simulations", std::to_string(*options.simulations),
                             "be at least " + std::to_string(kMinSimulationCount));
  }
  options.seed = simd::derive_seed(run.get_metadata().seed.value_or(0), options.seed);
  const Split stored = run.read_model_source().split;
  const auto append = [](auto& lines, const auto& more) { lines.insert(lines.end(), more.begin(), more.end()); };
  append(options.split.prior_lines, stored.prior_lines);
  append(options.split.likelihood_lines, stored.likelihood_lines);
  for (const std::size_t line : options.split.likelihood_lines) {
    if (std::ranges::count(options.split.prior_lines, line) == 0) continue;
    throw InvalidOptionError("likelihood_line", std::to_string(line),
                             "not be a line that the options or the run assign to the prior");
  }
  return options;
}

std::vector<AnalysisOptions> resolve_options(const AnalysisOptions& options, std::span<const Candidate> candidates) {
  std::vector<AnalysisOptions> resolved(candidates.size(), options);
  const auto restrict_line = [&](std::size_t line, std::string_view option) {
    const auto has_same_line = [&](const Candidate& candidate) {
      return get_source_line(candidate, line) == get_source_line(candidates[0], line);
    };
    if (std::ranges::all_of(candidates, has_same_line)) return;
    bool is_needed = false;
    for (std::size_t i = 0; i < candidates.size(); ++i) {
      if (is_ambiguous_without(candidates[i], options, line)) {
        is_needed = true;
      } else {
        erase_line(resolved[i].split, line);
      }
    }
    if (is_needed) return;
    throw InvalidOptionError(option, std::to_string(line),
                             "be an ambiguous line of one of the programs, or a line that they all share");
  };
  for (const std::size_t line : options.split.prior_lines) restrict_line(line, "prior_line");
  for (const std::size_t line : options.split.likelihood_lines) restrict_line(line, "likelihood_line");
  for (std::size_t i = 0; i < candidates.size(); ++i) resolved[i] = resolve_options(resolved[i], candidates[i].run);
  return resolved;
}

}  // namespace lockstep::analysis
