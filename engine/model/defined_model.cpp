// The densities of a defined model.
#include "model/defined_model.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <iterator>
#include <typeinfo>
#include <utility>

#include "model/non_centred.hpp"
#include "model/observations.hpp"
#include "model/output_map.hpp"
#include "model/split.hpp"
#include "model/summands.hpp"

namespace lockstep {
namespace model {
namespace {

/// The outputs of ModelCore::make_prior_summands for `sum`, in the graph that is recording.
std::vector<Real> list_summands(const Trace& trace, Real sum) {
  if (trace.failure_reason) return {sum};
  std::vector<Real> summands;
  for (const auto& [value, weight] : find_summands(*trace.graph, sum)) summands.push_back(weight * value);
  return summands;
}

}  // namespace

class DefinedModel::ModelTarget final : public target::Target {
 public:
  ModelTarget(const DefinedModel& model, LogDensity::Expression expression, bool has_discontinuities,
              std::unique_ptr<Map> to_model)
      : model_(model),
        density_(attach_fatal_errors(std::move(expression))),
        has_discontinuities_(has_discontinuities),
        to_model_(std::move(to_model)) {}

  std::size_t get_dimension() const override { return density_.dimension(); }
  std::unique_ptr<target::Evaluator> make_evaluator() const override { return density_.make_evaluator(); }
  std::string get_coordinate_name(std::size_t coordinate) const override {
    return model_.metadata_.get_coordinate_name(coordinate);
  }

  bool is_constrained(std::size_t coordinate) const override {
    return coordinate < model_.metadata_.dimension && model_.metadata_.is_logarithmic[coordinate];
  }

  target::Traits get_traits() const override {
    target::Traits traits = density_.get_traits();
    traits.has_discontinuities = has_discontinuities_;
    return traits;
  }

  std::string explain_non_finite_density(std::span<const double> position) const override {
    try {
      const TraceResult result = run_on_plain_numbers(position);
      const double log_density = result.log_density.value();
      if (std::isfinite(log_density)) return {};
      return result.jacobian_failure.value_or(fmt::format("the sum of the terms overflows to {}", log_density));
    } catch (const Error& error) {
      return error.what();
    }
  }

  void draw_from_prior(std::uint64_t seed, std::span<double> position) const override {
    model_.metadata_.draw_from_prior(seed, position);
  }

  const target::Hierarchy* get_hierarchy() const override {
    return this == model_.target_.get() ? model_.hierarchy_.get() : nullptr;
  }

 private:
  TraceResult run_on_plain_numbers(std::span<const double> position) const {
    const Inputs inputs = to_model_ ? make_plain_inputs(apply_map(*to_model_, position)) : make_plain_inputs(position);
    return run_definitions(model_.instances_, inputs, {});
  }

  /// The kernel only flags a point. Running the definition there decides whether a rejection precedes the error, and
  /// provides the values in its message.
  LogDensity::Expression attach_fatal_errors(LogDensity::Expression expression) const {
    expression.raise_fatal_error = [this](std::span<const double> position) {
      try {
        run_on_plain_numbers(position);
      } catch (const DomainError&) {
        return;
      }
    };
    return expression;
  }

  const DefinedModel& model_;
  LogDensity density_;
  bool has_discontinuities_;
  std::unique_ptr<Map> to_model_;
};

DefinedModel::DefinedModel(std::vector<Instance> instances, Source source, Split split)
    : instances_(std::move(instances)), source_(std::move(source)), split_(std::move(split)) {
  for (const Instance& instance : instances_) data_sets_.push_back(instance.data);
  TraceResult result;
  Trace trace = record_trace(
      0, [&](Inputs inputs) { result = run(std::move(inputs), {}, FactorRecording::kParameterDensities); });
  metadata_ = ModelMetadata(result);
  has_discontinuities_ = result.has_discontinuities;
  has_fatal_errors_ = !result.fatal_error_number.is_known();

  LogDensity::Expression posterior{std::move(trace), result.log_density, result.fatal_error_number,
                                   [this](Inputs inputs) { return run(std::move(inputs), {}).log_density; },
                                   needs_split({})};
  if (const auto& reason = posterior.trace.failure_reason) {
    metadata_.warnings.push_back("the density cannot be compiled, so it runs about a hundred times slower: " + *reason);
  } else if (auto priors = find_group_level_priors(*posterior.trace.graph, result.factors); !priors.empty()) {
    hierarchy_ = std::make_unique<TracedHierarchy>(*this, posterior, std::move(priors));
    posterior.trace = posterior.trace.clone();
  }
  target_ = make_target(std::move(posterior), has_discontinuities_);
}

std::unique_ptr<target::Target> DefinedModel::make_target(LogDensity::Expression expression, bool has_discontinuities,
                                                          std::unique_ptr<Map> to_model) const {
  return std::make_unique<ModelTarget>(*this, std::move(expression), has_discontinuities, std::move(to_model));
}

Split DefinedModel::merge_split(Split split) const {
  std::ranges::copy(split_.prior_lines, std::back_inserter(split.prior_lines));
  std::ranges::copy(split_.likelihood_lines, std::back_inserter(split.likelihood_lines));
  return split;
}

bool DefinedModel::needs_split(const TermSelection& terms) const {
  return terms.prior != terms.likelihood || (terms.prior && (terms.observations_as_inputs || instances_.size() > 1));
}

Real DefinedModel::select_terms(const TraceResult& result, const TermSelection& terms) const {
  const FactorList& factors = result.factors;
  const ClassifiedFactors classified =
      classify_factors(graph::Recording::get_graph(), factors, merge_split(terms.split));
  if (!terms.observations_as_inputs || !terms.likelihood) return sum_selected_terms(factors, classified, terms);
  const Real other_terms = sum_selected_terms(factors, classified, {terms.jacobian, terms.prior, false});
  return other_terms + record_likelihood_of_inputs(factors, classified);
}

TraceResult DefinedModel::run(Inputs inputs, const TermSelection& terms, FactorRecording recording) const {
  if (!needs_split(terms)) {
    return run_definitions(
        instances_, std::move(inputs),
        {.needs_density = terms.prior, .needs_jacobian = terms.jacobian, .factor_recording = recording});
  }
  TraceResult result = run_definitions(instances_, std::move(inputs), {.factor_recording = FactorRecording::kAll});
  result.log_density = select_terms(result, terms);
  return result;
}

const DefinedModel::FactorTrace& DefinedModel::get_factor_trace() const {
  return factor_trace_.get([&] {
    TraceResult result;
    Trace trace = record_trace(metadata_.dimension, [&](Inputs inputs) {
      result = run_definitions(instances_, std::move(inputs), {.factor_recording = FactorRecording::kAll});
    });
    return FactorTrace{std::move(trace), std::move(result)};
  });
}

std::unique_ptr<target::Target> DefinedModel::make_density(const TermSelection& terms) const {
  LogDensity::Expression expression{.needs_graph = needs_split(terms)};
  expression.interpret = [this, terms](Inputs inputs) {
    return terms.summands && terms.summands->empty() ? 0 : run(std::move(inputs), terms).log_density;
  };
  if (!needs_split(terms)) {
    TraceResult result;
    expression.trace =
        record_trace(metadata_.dimension, [&](Inputs inputs) { result = run(std::move(inputs), terms); });
    expression.log_density = result.log_density;
    expression.fatal_error_number = result.fatal_error_number;
    return make_target(std::move(expression), result.has_discontinuities);
  }

  const auto& [trace, result] = get_factor_trace();
  expression.trace = trace.clone();
  const graph::Recording recording(*expression.trace.graph);
  expression.log_density = select_terms(result, terms);
  expression.fatal_error_number = result.fatal_error_number;
  expression.trace.input_count = expression.trace.graph->get_input_count();
  if (terms.summands) {
    const std::vector<Real> summands = list_summands(expression.trace, std::exchange(expression.log_density, 0));
    for (const std::size_t i : *terms.summands) expression.log_density += summands.at(i);
  }
  return make_target(std::move(expression), result.has_discontinuities);
}

std::unique_ptr<Map> DefinedModel::make_prior_summands(const Split& split) const {
  const TermSelection terms{.likelihood = false, .split = split};
  const FactorTrace& factor_trace = get_factor_trace();
  const Trace trace = factor_trace.trace.clone();
  const graph::Recording recording(*trace.graph);
  return make_map(trace, list_summands(trace, select_terms(factor_trace.result, terms)),
                  [this, terms](const Inputs& inputs) -> std::vector<Real> {
                    std::vector<double> point(metadata_.dimension);
                    std::ranges::generate(point, [&] { return inputs.take_next().value(); });
                    const auto interpret = [&](Inputs valued) { return run(std::move(valued), terms).log_density; };
                    return {interpret_log_density({.interpret = interpret, .needs_graph = true}, point)};
                  });
}

Observations DefinedModel::make_observations(const Split& split) const {
  const auto& [trace, result] = get_factor_trace();
  const ClassifiedFactors classified = classify_factors(*trace.graph, result.factors, merge_split(split));
  if (trace.failure_reason) {
    const std::string obstacle = "the model cannot be traced: " + *trace.failure_reason;
    return {.simulation_failure_reason = obstacle, .prior_dependence = classified.prior_dependence};
  }
  return build_observations(trace, result.factors, classified, data_sets_);
}

Model multiply_likelihoods(const Model& first, const Model& next, const Split& split) {
  const auto get_defined_model = [](const Model& model) -> const DefinedModel& {
    const ModelCore& core = model.get_core();
    if (typeid(core) != typeid(DefinedModel)) {
      throw Error("a callback model cannot be updated: add the new likelihood in the callback, and sample again");
    }
    return static_cast<const DefinedModel&>(core);
  };
  const DefinedModel& earlier = get_defined_model(first);
  std::vector<Instance> instances = earlier.get_instances();
  std::ranges::copy(get_defined_model(next).get_instances(), std::back_inserter(instances));
  if (!std::ranges::equal(first.parameters(), next.parameters(), {}, &Variable::name, &Variable::name)) {
    throw Error("the two models have different parameters");
  }
  return Model(
      std::make_shared<const DefinedModel>(std::move(instances), earlier.get_source(), earlier.merge_split(split)));
}

}  // namespace model

Model::Model(Definition definition, Data data, Source source)
    : core_(std::make_shared<model::DefinedModel>(
          std::vector<model::Instance>{{std::move(definition), std::move(data)}}, std::move(source))) {}

const std::vector<Variable>& Model::parameters() const { return core_->get_parameters(); }

std::size_t Model::dimension() const { return core_->get_target().get_dimension(); }

}  // namespace lockstep
