// Derives the densities and maps of a hierarchy from the posterior's graph, without running the definition again.
#include "model/non_centred.hpp"

#include <algorithm>
#include <lockstep/distributions.hpp>
#include <unordered_map>

#include "math/family.hpp"
#include "model/defined_model.hpp"
#include "model/output_map.hpp"
#include "model/summands.hpp"

namespace lockstep::model {
namespace {

using PriorsByNode = std::unordered_map<graph::NodeId, const GroupLevelPrior*>;

struct PosteriorSummands {
  /// Only a prior that is a summand of the posterior, with a positive weight, defines a group-level coordinate.
  std::vector<GroupLevelPrior> priors;
  std::vector<Summand> others;
};

PosteriorSummands separate_priors(const LogDensity::Expression& posterior, std::span<const GroupLevelPrior> priors) {
  PriorsByNode candidates;
  for (const GroupLevelPrior& prior : priors) candidates.emplace(graph::get_node_id(prior.log_density), &prior);
  PosteriorSummands summands;
  for (const Summand& summand : find_summands(*posterior.trace.graph, posterior.log_density)) {
    const auto candidate = candidates.find(graph::get_node_id(summand.value));
    if (candidate != candidates.end() && summand.weight > 0) {
      summands.priors.push_back(*candidate->second);
    } else {
      summands.others.push_back(summand);
    }
  }
  return summands;
}

/// Records the posterior again with the model's coordinates as functions of the standardised ones.
class PosteriorRewriter {
 public:
  PosteriorRewriter(const LogDensity::Expression& posterior, std::span<const GroupLevelPrior> priors,
                    const Standardiser::Image& image)
      : posterior_(posterior), source_(*posterior.trace.graph), image_(image), values_(source_.size()) {
    for (const GroupLevelPrior& prior : priors) {
      if (image.residuals[prior.coordinate]) replaced_priors_.emplace(graph::get_node_id(prior.log_density), &prior);
    }
  }

  /// Sets the log density and the fatal error number of `result`.
  void rewrite(LogDensity::Expression& result) && {
    const std::vector<bool> is_needed = find_needed_nodes();
    for (graph::NodeId id = 1; id < source_.size(); ++id) {
      if (!is_needed[id]) continue;
      if (source_[id].op == graph::Op::kInput) {
        values_[id] = image_.coordinates[source_[id].get_input_index()];
      } else if (const auto prior = replaced_priors_.find(id); prior != replaced_priors_.end()) {
        values_[id] = record_prior(*prior->second);
      } else {
        graph::copy_node(source_, id, values_);
      }
    }
    builder_.add(get_value(posterior_.log_density), Builder::Part::kInferred);
    result.log_density = image_.log_jacobian + builder_.finish().log_density;
    result.fatal_error_number = get_value(posterior_.fatal_error_number);
  }

 private:
  Real get_value(Real x) const { return x.is_known() ? x : values_[graph::get_node_id(x)]; }

  std::vector<bool> find_needed_nodes() const {
    std::vector<bool> is_needed(source_.size());
    is_needed[graph::get_node_id(posterior_.log_density)] = true;
    is_needed[graph::get_node_id(posterior_.fatal_error_number)] = true;
    for (auto id = static_cast<graph::NodeId>(source_.size() - 1); id > 0; --id) {
      if (!is_needed[id]) continue;
      if (const auto prior = replaced_priors_.find(id); prior != replaced_priors_.end()) {
        is_needed[graph::get_node_id(prior->second->variate)] = true;
        for (const Operand& x : prior->second->distribution.arguments) is_needed[graph::get_node_id(x.scalar())] = true;
      } else {
        for (const graph::NodeId operand : source_.get_operands(source_[id])) is_needed[operand] = true;
      }
    }
    return is_needed;
  }

  /// The log density of `prior` as a function of its residual.
  Real record_prior(const GroupLevelPrior& prior) {
    const math::Family& family = *prior.distribution.family;
    Distribution standard = family.is_location_of_log ? normal(0, 1) : prior.distribution;
    for (Operand& argument : standard.arguments) argument = get_value(argument.scalar());
    const std::size_t location_index = standard.family->location_index.value_or(0);
    standard.arguments[location_index] = 0.0;
    standard.arguments[location_index + 1] = 1.0;
    const Real scale = get_value(prior.scale);
    builder_.reject_unless(scale > 0 && abs(get_value(prior.location)) < kInfinity);
    const Real log_density =
        builder_.log_density(image_.residuals[prior.coordinate].value_or(0), standard) - log(scale);
    return family.is_location_of_log ? log_density - log(get_value(prior.variate)) : log_density;
  }

  const LogDensity::Expression& posterior_;
  const graph::Graph& source_;
  const Standardiser::Image& image_;
  PriorsByNode replaced_priors_;
  std::vector<Real> values_;
  TraceBuilder builder_{{}, {}};
};

}  // namespace

target::Hierarchy::GroupLevelCoordinates TracedHierarchy::find_group_level_coordinates() const {
  const PosteriorSummands summands = separate_priors(posterior_, priors_);
  LogDensity::Expression remainder{.trace = posterior_.trace.clone()};
  {
    const graph::Recording recording(*remainder.trace.graph);
    for (const auto& [value, weight] : summands.others) remainder.log_density += weight * value;
  }
  GroupLevelCoordinates members{.remaining_density =
                                    model_.make_target(std::move(remainder), model_.has_discontinuities())};
  for (const GroupLevelPrior& prior : summands.priors) members.coordinates.push_back(prior.coordinate);
  return members;
}

target::NonCentredTarget TracedHierarchy::make_non_centred_target(std::span<const target::GaussianSite> sites) const {
  using Direction = Standardiser::Direction;
  const std::size_t dimension = posterior_.trace.input_count;
  const std::vector<GroupLevelPrior> priors = separate_priors(posterior_, priors_).priors;
  const Standardiser standardiser(*posterior_.trace.graph, priors, sites);
  const auto transform = [&](const Inputs& inputs, Direction direction) {
    std::vector<Real> coordinates(dimension);
    std::ranges::generate(coordinates, inputs.take_next);
    return standardiser.transform(std::move(coordinates), direction);
  };
  const auto make_coordinate_map = [&](Direction direction) {
    std::vector<Real> outputs;
    Trace trace = record_trace(dimension, [&](const Inputs& inputs) {
      Standardiser::Image image = transform(inputs, direction);
      outputs = std::move(image.coordinates);
      if (direction == Direction::kToModel) outputs.push_back(image.log_jacobian);
    });
    return make_compiled_map(std::move(trace), std::move(outputs));
  };

  LogDensity::Expression expression;
  Trace trace = record_trace(dimension, [&](const Inputs& inputs) {
    const Standardiser::Image image = transform(inputs, Direction::kToModel);
    PosteriorRewriter(posterior_, priors, image).rewrite(expression);
  });
  expression.trace = std::move(trace);
  // The target has its own map, which is compiled only if a message needs the model's coordinates.
  return {
      model_.make_target(std::move(expression), model_.has_discontinuities(), make_coordinate_map(Direction::kToModel)),
      make_coordinate_map(Direction::kToModel), make_coordinate_map(Direction::kToStandard)};
}

}  // namespace lockstep::model
