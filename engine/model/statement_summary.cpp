// The inputs of the traced graph are the constrained parameters, so that summaries do not depend on offsets and
// multipliers.
#include "model/statement_summary.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <functional>
#include <string_view>
#include <typeinfo>
#include <utility>

#include "graph/evaluate.hpp"
#include "math/family.hpp"
#include "model/output_map.hpp"
#include "model/split.hpp"
#include "model/trace_builder.hpp"

namespace lockstep::model {
namespace {

std::uint64_t hash_number(double x) { return graph::combine_hash(1, std::bit_cast<std::uint64_t>(x)); }

/// The hash of what a node holds besides its operands.
std::uint64_t hash_attributes(const graph::Graph& graph, graph::NodeId id) {
  const graph::Node& node = graph[id];
  if (node.op == graph::Op::kConstant) return hash_number(node.get_constant());
  std::uint64_t hash = graph::combine_hash(2, static_cast<std::uint64_t>(node.op));
  if (node.op == graph::Op::kInput) return graph::combine_hash(hash, node.get_input_index());
  if (node.op == graph::Op::kOutput) return graph::combine_hash(hash, id - graph.get_operands(node)[0]);
  if (node.op == graph::Op::kApply) return std::hash<std::string_view>()(graph.get_function(node).name);
  if (node.op == graph::Op::kCall) {
    const graph::Routine& routine = *graph.get_routine(node);
    return graph::combine_hash(typeid(routine).hash_code(), routine.get_output_count());
  }
  if (node.op == graph::Op::kDot) {
    for (const double coefficient : graph.get_coefficients(node))
      hash = graph::combine_hash(hash, hash_number(coefficient));
  }
  return hash;
}

std::vector<std::uint64_t> compute_structural_hashes(const graph::Graph& graph) {
  std::vector<std::uint64_t> hashes(graph.size());
  for (graph::NodeId id = 1; id < graph.size(); ++id) {
    hashes[id] = hash_attributes(graph, id);
    for (const graph::NodeId operand : graph.get_operands(graph[id]))
      hashes[id] = graph::combine_hash(hashes[id], hashes[operand]);
  }
  return hashes;
}

class StatementSummariser {
 public:
  StatementSummariser(Instance instance, std::span<const Variable> parameters, const Split& split,
                      std::span<const ParameterValues> points)
      : instance_(std::move(instance)), parameters_(parameters), split_(split), points_(points) {}

  ModelSummary summarise() && {
    try {
      summarise_symbolically();
    } catch (const UntraceableError&) {
      summarise_at_each_point();
    }
    return std::move(summary_);
  }

 private:
  void summarise_symbolically() {
    graph::Graph graph;
    const graph::Recording recording(graph);
    collect_expressions({.take_next = [&] { return graph.add_input(); }});
    const std::vector<std::uint64_t> hashes = compute_structural_hashes(graph);
    for (std::size_t i = 0; i < expressions_.size(); ++i) {
      const Real x = expressions_[i];
      const std::uint64_t hash = x.is_known() ? hash_number(x.value()) : hashes[graph::get_node_id(x)];
      auto& [key, statement] = *owners_[i];
      statement.hash += hash;
      if (key.role == StatementRole::kPriorCheck || key.role == StatementRole::kLikelihoodCheck) {
        statement.check_hashes.insert(hash);
      }
    }
    for (std::size_t point = 0; point < points_.size(); ++point) accumulate_values(graph, point);
  }

  void summarise_at_each_point() {
    std::vector<std::size_t> rejected_points;
    for (std::size_t point = 0; point < points_.size(); ++point) {
      graph::Graph graph;
      const graph::Recording recording(graph);
      try {
        collect_expressions(make_valued_inputs(graph, points_[point]));
        accumulate_values(graph, point);
      } catch (const DomainError&) {
        rejected_points.push_back(point);
      } catch (const FatalError&) {
        rejected_points.push_back(point);
      }
    }
    for (auto& [key, statement] : summary_.statements) {
      for (const std::size_t point : rejected_points) statement.sums[point] = graph::kNaN;
    }
  }

  void accumulate_values(const graph::Graph& graph, std::size_t point) {
    const std::vector<double> values = graph::evaluate_outputs(graph, points_[point], expressions_);
    for (std::size_t i = 0; i < values.size(); ++i) {
      owners_[i]->second.sums[point] += values[i];
      owners_[i]->second.magnitudes[point] += std::abs(values[i]);
    }
  }

  TraceResult trace(const Inputs& inputs) const {
    std::size_t parameter_count = 0;
    const auto make_values = [&](Builder&, const Variable& variable, const Constraint&) {
      if (parameter_count == parameters_.size() || parameters_[parameter_count++].shape != variable.shape) {
        throw Error(fmt::format("the size of the parameter {} depends on the rows of the data", variable.name));
      }
      std::vector<Real> values(variable.size());
      std::ranges::generate(values, inputs.take_next);
      return values;
    };
    return run_definitions({&instance_, 1}, inputs,
                           {.factor_recording = FactorRecording::kAll, .make_parameter_values = make_values});
  }

  StatementSummary& append(const SourceLocation& location, StatementRole role, Real expression) {
    auto& entry = *summary_.statements.try_emplace({location, role}).first;
    StatementSummary& statement = entry.second;
    statement.sums.resize(points_.size());
    statement.magnitudes.resize(points_.size());
    ++statement.expression_count;
    statement.depends_on_parameters = statement.depends_on_parameters || !expression.is_known();
    expressions_.push_back(expression);
    owners_.push_back(&entry);
    return statement;
  }

  void append_term(const FactorList& factors, const ClassifiedTerm& term) {
    const Factor& factor = *term.factor;
    const bool is_likelihood = term.part == Builder::Part::kLikelihood;
    StatementSummary& statement =
        append(factors.get_location(factor.site), is_likelihood ? StatementRole::kLikelihood : StatementRole::kPrior,
               select(factor.condition, term.weight * term.value, 0));
    statement.depends_on_data =
        statement.depends_on_data || factor.site.dependence.variables != 0 || factor.term.is_from_data();
    const DistributionCall* call = factor.call ? &factors.calls[*factor.call] : nullptr;
    if (call == nullptr || call->family == nullptr) {
      statement.has_formula = true;
      return;
    }
    const Operand variate = factors.get_variate(*call);
    statement.has_multivariate_density = statement.has_multivariate_density || !call->family->is_univariate();
    statement.observes_datum =
        statement.observes_datum || (!variate.elements().empty() && graph::get_datum_identity(variate.elements()[0]));
  }

  void collect_expressions(const Inputs& inputs) {
    const TraceResult result = trace(inputs);
    const FactorList& factors = result.factors;
    const ClassifiedFactors classified = classify_factors(graph::Recording::get_graph(), factors, split_);
    summary_.observed_names = result.observed_names;
    expressions_.clear();
    owners_.clear();
    for (auto& [key, statement] : summary_.statements) statement.expression_count = 0;

    for (const ParameterDeclaration& parameter : factors.parameters) {
      // The index of a bound is part of the expression, since the summary is a sum.
      double bound_count = 0;
      for (const std::vector<Real>* bounds : {&parameter.constraint.lower, &parameter.constraint.upper}) {
        for (const Real x : *bounds)
          append(factors.get_location(parameter.site), StatementRole::kBounds, ++bound_count * x);
      }
    }
    for (const ClassifiedTerm& term : classified.terms) append_term(factors, term);
    for (std::size_t i = 0; i < factors.checks.size(); ++i) {
      append(factors.get_location(factors.checks[i].site),
             classified.is_likelihood_check[i] ? StatementRole::kLikelihoodCheck : StatementRole::kPriorCheck,
             factors.checks[i].guard);
    }
    for (const DerivedVariable& derived : result.derived_variables) {
      for (const Real x : derived.values) append(derived.location, StatementRole::kTransformedParameter, x);
    }
  }

  Instance instance_;
  std::span<const Variable> parameters_;
  const Split& split_;
  std::span<const ParameterValues> points_;
  ModelSummary summary_;
  /// Those of the latest trace, and the statement of each.
  std::vector<Real> expressions_;
  std::vector<std::pair<const StatementKey, StatementSummary>*> owners_;
};

}  // namespace

ModelSummary summarise_statements(const Definition& definition, const Data& data, std::span<const Variable> parameters,
                                  const Split& split, std::span<const ParameterValues> points) {
  return StatementSummariser({definition, data}, parameters, split, points).summarise();
}

std::vector<ParameterValues> make_probe_points(const Model& model) {
  // One point near the origin, and two at the full radius of initial points.
  constexpr int kAttempts[] = {3, 20, 21};
  const std::vector<std::string> no_derived_variables;
  const Quantities parameters = model.get_core().make_quantities(&no_derived_variables);
  std::vector<ParameterValues> points;
  for (const int attempt : kAttempts) {
    std::vector<double> position(model.dimension());
    for (std::size_t i = 0; i < position.size(); ++i) position[i] = get_probe_coordinate(attempt, i);
    points.push_back(apply_map(*parameters.map, position));
  }
  return points;
}

}  // namespace lockstep::model
