// What is known of a model without its graph: the variables, the coordinates, and the priors that can be sampled.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "model/trace_builder.hpp"

namespace lockstep::model {

class ModelMetadata {
 public:
  ModelMetadata() = default;
  /// `result` must include the densities of parameters.
  explicit ModelMetadata(const TraceResult& result);

  std::vector<Variable> parameters;
  std::vector<std::string> transformed_names;
  std::vector<std::string> observed_names;
  std::vector<std::string> warnings;
  bool has_generated_quantities = false;
  std::size_t dimension = 0;
  /// For each coordinate, whether it is a logarithm or log odds.
  std::vector<bool> is_logarithmic;

  std::vector<std::string> get_parameter_names() const;
  /// These implement target::Target::name and target::Target::draw_from_prior.
  std::string get_coordinate_name(std::size_t coordinate) const;
  void draw_from_prior(std::uint64_t seed, std::span<double> position) const;

 private:
  /// A distribution with known arguments, whose variate is consecutive elements of one parameter.
  struct ElementPrior {
    std::size_t first_element;
    const math::Family* family;
    std::vector<std::vector<Real>> arguments;

    Distribution get_distribution() const;
  };
  struct ParameterLayout {
    std::size_t first_coordinate;
    std::size_t coordinate_count;
    /// Empty if the constraint depends on other parameters.
    std::optional<Constraint> constraint;
    std::vector<ElementPrior> priors;
  };

  void append_parameter(const ParameterDeclaration& declaration);
  void collect_priors(const FactorList& factors);
  /// An element without a prior is NaN.
  std::vector<Real> draw_values(std::size_t parameter_index, const Constraint& constraint, Builder& random) const;

  std::vector<ParameterLayout> layouts_;
};

}  // namespace lockstep::model
