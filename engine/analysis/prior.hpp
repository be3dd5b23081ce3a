// A model's prior, factorised: its integral, the parameters in which it is improper, its marginals and its draws.
#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "analysis/quadrature.hpp"
#include "analysis/sample.hpp"

namespace lockstep::analysis {

/// A parameter whose prior has no finite integral.
struct ImproperFactor {
  std::string name;
  /// Its values and log densities at fixed coordinates, which identify the factor in another model. Empty if it is
  /// coupled with other parameters.
  std::vector<double> signature;

  bool is_same_as(const ImproperFactor& other) const;
};

std::vector<std::string> get_names(std::span<const ImproperFactor> factors);

struct PriorIntegral {
  /// Excludes the improper factors, each of which is scaled to be 1 where its coordinate is 0.
  Estimate log_value;
  std::vector<ImproperFactor> improper_factors;
  /// Set if a part of the prior had to be sampled, and its draws have not converged.
  std::optional<std::string> convergence_failure;
};

/// The marginal prior of a parameter at some of its values.
struct PriorCurve {
  std::vector<double> values;
  std::vector<double> log_densities;
  bool is_proper = true;
};

/// Eliminates one coordinate after another by quadrature, wherever the integral does not depend on the others. That
/// covers independent priors, and hierarchies from their leaves up. The coordinates that remain coupled are sampled.
class Prior {
 public:
  /// `posterior` supplies points inside the support. `model` must outlive the prior.
  Prior(const Model& model, const Points& posterior, const AnalysisOptions& options);

  PriorIntegral compute_integral() const;

  /// The marginal between the values `low` and `high` of `coordinate`, if elimination has left it independent.
  std::optional<PriorCurve> compute_marginal(std::size_t coordinate, double low, double high) const;

  /// Draws of the parameters' elements `element_indexes`, indexed [draw][element]. They are NaN where the prior is
  /// improper or could not be sampled. There are none if they would exceed a budget of work.
  Points draw_elements(std::span<const std::size_t> element_indexes) const;

 private:
  struct CoupledSample {
    /// A function of the coupled coordinates only.
    std::unique_ptr<target::Target> density;
    Sample sample;
  };

  struct Coordinate {
    /// The remaining summands that depend on it, or once it is eliminated, those that were eliminated with it.
    std::vector<std::size_t> summands;
    IntegrationRange range;
    /// Set once it is eliminated.
    std::optional<UnivariateIntegral> integral;
    /// Whether its summands depended on no other coordinate when it was eliminated.
    bool is_independent = false;
    /// Whether its summands have changed since the last attempt to eliminate it.
    bool needs_attempt = true;
  };

  void find_integration_ranges();
  void select_probes();
  void find_dependencies();
  bool try_to_eliminate(std::size_t coordinate);
  /// The sum of the summands of `coordinate`, with the other coordinates at lane `probe` of `probes_`.
  UnivariateDensity make_conditional_density(std::size_t coordinate, std::size_t probe) const;
  simd::Lanes sum_summands(std::size_t coordinate, const simd::LaneVector& summand_values) const;
  /// The parameter's value at `abscissas` of its coordinate, with the others at `initial_points_[point_index]`.
  simd::Lanes compute_parameter_values(std::size_t coordinate, const simd::Lanes& abscissas,
                                       std::size_t point_index = 0) const;
  ImproperFactor make_improper_factor(std::size_t coordinate) const;
  std::vector<std::size_t> get_coupled_coordinates() const;
  /// A coupled coordinate along which the integral diverges.
  std::optional<std::size_t> find_improper_coupled_coordinate() const;
  CoupledSample sample_coupled_coordinates() const;
  /// For each coordinate, whether a draw of the elements `element_indexes` needs it.
  std::vector<bool> find_ancestors(std::span<const std::size_t> element_indexes) const;

  const model::ModelCore& core_;
  AnalysisOptions options_;
  Points initial_points_;
  std::unique_ptr<model::Map> summand_map_;
  std::unique_ptr<model::Mapper> summand_mapper_;
  std::unique_ptr<model::Map> constrain_;
  /// The points at which an integral must be equal: posterior draws in the first lanes, and prior draws in the others.
  simd::LaneVector probes_;
  std::vector<Coordinate> coordinates_;
  std::vector<std::size_t> elimination_order_;
  /// For each summand, the coordinates that it depends on.
  std::vector<std::vector<std::size_t>> summand_coordinates_;
  std::vector<bool> is_summand_eliminated_;
};

}  // namespace lockstep::analysis
