// The engine's interface to a model: its densities, and the maps between its unconstrained coordinates and its
// variables.
#pragma once

#include <cstddef>
#include <cstdint>
#include <lockstep/model.hpp>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "simd/lanes.hpp"
#include "target/map.hpp"
#include "target/target.hpp"

namespace lockstep::model {

using target::Map;
using target::Mapper;

/// The variables that are stored with each draw.
struct Quantities {
  /// The parameters, then the derived quantities, in declaration order.
  std::vector<Variable> variables;
  /// Maps unconstrained coordinates to the concatenated elements of `variables`. Its mappers throw FatalError.
  std::unique_ptr<Map> map;
  /// Warnings about the derived quantities, such as an interpreted statement.
  std::vector<std::string> warnings;
};

/// Selects the terms of a density.
struct TermSelection {
  bool jacobian = true;
  bool prior = true;
  bool likelihood = true;
  /// Whether the target has further coordinates after the model's: one for each of Observations::values, which they
  /// replace. The gradient with respect to them is 0.
  bool observations_as_inputs = false;
  Split split;
  /// If set, only these outputs of ModelCore::make_prior_summands.
  std::optional<std::vector<std::size_t>> summands;
};

/// One density of data in the likelihood.
struct Observation {
  /// As in Stan: "normal", "poisson_log".
  std::string_view family;
  /// Its variate is `size` elements of Observations::values from `first`.
  std::size_t first_value = 0;
  std::size_t value_count = 1;
  /// Its arguments' elements are the outputs of Observations::arguments from here to the next observation's.
  std::size_t first_argument = 0;
  /// The array of `get_data_sets()[data_set]` and its element at which the variate starts. Null for a computed variate.
  const DataArray* array = nullptr;
  std::size_t element = 0;
  std::size_t data_set = 0;
};

struct Observations {
  std::vector<Observation> list;
  std::vector<double> values;
  /// Why data cannot be simulated from `list`, such as a likelihood that is not its product.
  std::optional<std::string> simulation_failure_reason;
  /// Names the line of a prior or a bound that depends on the observed data, so that the evidence uses them twice.
  std::optional<std::string> prior_dependence;
  /// These map unconstrained coordinates to: a simulated data set like `values`, in which observations that serve as
  /// predictors keep their real values; its expectation, NaN where there is none; the distributions' arguments.
  /// They may be null if `list` is empty.
  std::unique_ptr<Map> simulation_map;
  std::unique_ptr<Map> mean_map;
  std::unique_ptr<Map> argument_map;
};

/// Only `target` is constructed with the model. Other densities and maps are compiled for each call, and must not
/// outlive the model. All methods are thread-safe.
class ModelCore {
 public:
  virtual ~ModelCore() = default;

  virtual const std::vector<Variable>& get_parameters() const = 0;
  /// The posterior density on unconstrained space.
  virtual const target::Target& get_target() const = 0;
  /// Why the density is slow or differs from Stan's. The list is complete once the model is constructed.
  virtual std::vector<std::string> get_warnings() const = 0;

  /// The parameters and the derived quantities named in `keep`; all of them if it is null. Throws UsageError for an
  /// unknown name.
  virtual Quantities make_quantities(const std::vector<std::string>* keep = nullptr) const = 0;
  /// Maps the parameters' elements to unconstrained coordinates.
  virtual std::unique_ptr<Map> make_unconstraining_map() const = 0;
  /// The coordinates of a point given by name. With `is_partial`, those of a parameter that is not given are NaN.
  /// Throws Error naming a value that is missing, has the wrong shape or violates its constraint.
  virtual std::vector<double> unconstrain(const Data& point, bool is_partial = false) const = 0;

  /// Throws Error, with the line and the option that resolves it, if `terms` separates prior and likelihood and a term
  /// could be either.
  virtual std::unique_ptr<target::Target> make_density(const TermSelection& terms) const = 0;
  /// Maps unconstrained coordinates to the summands of the prior and the Jacobian: each distribution, each addend and
  /// each check separately. An untraceable model has a single summand.
  virtual std::unique_ptr<Map> make_prior_summands(const Split& split = {}) const = 0;
  virtual Observations make_observations(const Split& split = {}) const = 0;

  virtual const Source& get_source() const = 0;
  /// One, unless the model is a `product`.
  virtual const std::vector<Data>& get_data_sets() const = 0;
  /// The names of the data that some distribution has as its variate.
  virtual const std::vector<std::string>& get_observed_names() const = 0;
};

/// The prior of `first` times the likelihoods of `first` and `next`, which are one program on different data. `first`
/// may be a product itself. Derived quantities are those of `next`.
Model multiply_likelihoods(const Model& first, const Model& next, const Split& split = {});

/// The elements of all parameters at one position. Each call compiles a map.
std::vector<double> constrain(const ModelCore& model, std::span<const double> position);

}  // namespace lockstep::model
