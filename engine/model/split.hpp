// Assigns the factors of a model to the prior or the likelihood.
#pragma once

#include <cstddef>
#include <cstdint>
#include <lockstep/builder.hpp>
#include <optional>
#include <string>
#include <vector>

#include "graph/graph.hpp"
#include "model/factors.hpp"
#include "model/model_core.hpp"

namespace lockstep::model {

/// A factor, or one summand of a factor that contains both prior and likelihood.
struct ClassifiedTerm {
  Real value;
  double weight;
  /// Never Part::kInferred.
  Builder::Part part;
  const Factor* factor;
};

/// It refers to the factor list that it was computed from.
struct ClassifiedFactors {
  std::vector<ClassifiedTerm> terms;
  /// For each check, whether it belongs to the likelihood alone. Any other check restricts the prior too.
  std::vector<bool> is_likelihood_check;
  /// Describes the first prior or bound that depends on observed data, unless `Split::prior_lines` has its line.
  std::optional<std::string> prior_dependence;
  /// The mask of the data variables that the likelihood observes, without sizes.
  std::uint64_t observed_variables = 0;
};

/// `factors` must be recorded with FactorRecording::kAll in `graph`. Throws Error, with the line and the options that
/// resolve it, if a term could be either prior or likelihood.
ClassifiedFactors classify_factors(const graph::Graph& graph, const FactorList& factors, const Split& split);

/// Records the sum of the terms and checks that `terms` selects, with the prior and the Jacobian of the first data set
/// only.
Real sum_selected_terms(const FactorList& factors, const ClassifiedFactors& classified, const TermSelection& terms);

/// Whether `lines` contains the line of `location`.
bool contains_line(const std::vector<std::size_t>& lines, const SourceLocation& location);

}  // namespace lockstep::model
