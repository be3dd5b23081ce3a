// What each statement contributes to a model, in a form that can be compared between data sets.
#pragma once

#include <compare>
#include <cstddef>
#include <cstdint>
#include <lockstep/builder.hpp>
#include <map>
#include <set>
#include <span>
#include <string>
#include <vector>

namespace lockstep::model {

enum class StatementRole : std::uint8_t {
  kBounds,
  kPrior,  ///< including Jacobian adjustments
  kPriorCheck,
  kLikelihoodCheck,
  kLikelihood,
  kTransformedParameter,
};

struct StatementKey {
  SourceLocation location;
  StatementRole role;

  auto operator<=>(const StatementKey&) const = default;  // NOLINT(modernize-use-nullptr): a false positive
};

/// The expressions that one statement contributes in one role: terms, guards, bounds or elements.
struct StatementSummary {
  std::size_t expression_count = 0;
  /// The sum of the expressions' structural hashes, which depend on the values of data and not on their positions.
  /// It is 0 for an untraceable model.
  std::uint64_t hash = 0;
  /// For checks, the distinct hashes.
  std::set<std::uint64_t> check_hashes;
  /// At each point, the sum of the expressions and of their absolute values. NaN if the model rejects the point.
  std::vector<double> sums;
  std::vector<double> magnitudes;

  bool depends_on_parameters = false;
  bool depends_on_data = false;
  /// Whether a term is the density of an element of the data, a multivariate density, or not a built-in density.
  bool observes_datum = false;
  bool has_multivariate_density = false;
  bool has_formula = false;
};

struct ModelSummary {
  std::map<StatementKey, StatementSummary> statements;
  /// The names of the data arrays that are the variate of a distribution.
  std::vector<std::string> observed_names;
};

/// The elements of all parameters, constrained and concatenated.
using ParameterValues = std::vector<double>;

/// Traces `definition` on `data`, and evaluates it at `points`. Throws Error if its parameters differ from
/// `parameters`, or if `split` leaves a term ambiguous.
ModelSummary summarise_statements(const Definition& definition, const Data& data, std::span<const Variable> parameters,
                                  const Split& split, std::span<const ParameterValues> points);

/// Fixed pseudo-random points that satisfy the constraints of `model`.
std::vector<ParameterValues> make_probe_points(const Model& model);

}  // namespace lockstep::model
