// The families of distributions, by their names in Stan.
#pragma once

#include <cstddef>
#include <cstdint>
#include <lockstep/distribution.hpp>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "math/domain_check.hpp"

namespace lockstep::math {

class FamilyCall;

/// The type of a variate or an argument.
enum class Form : std::uint8_t { kReal, kInteger, kVector, kIntegers, kMatrix };

/// The variate or one argument of a family.
struct OperandSpec {
  const char* name;
  /// The domain of each element. For the variate it is the support.
  Domain domain = Domain::kAny;
  Form form = Form::kReal;
};

struct Family {
  std::string_view name;
  OperandSpec variate;
  std::vector<OperandSpec> arguments;
  Real (*log_density)(FamilyCall&) = nullptr;
  /// Both distribution functions, selected by FamilyCall::is_upper_tail. Null where Stan has none.
  Real (*log_tail)(FamilyCall&) = nullptr;
  /// At most one of the two generators is set.
  Real (*random)(FamilyCall&) = nullptr;
  std::vector<Real> (*random_array)(FamilyCall&) = nullptr;
  /// The expectation of a univariate family, where it has a closed form.
  Real (*mean)(FamilyCall&) = nullptr;

  /// Stan rejects a variate outside these domains in the density and in the tails. By default each is the support,
  /// except that the tails of a discrete family accept any number.
  std::optional<Domain> density_domain;
  std::optional<Domain> tail_domain;
  /// For a location-scale family that a hierarchy can non-centre: the index of the location. The scale follows it.
  std::optional<std::size_t> location_index;
  /// Whether that location and scale are those of the variate's logarithm.
  bool is_location_of_log = false;
  /// The extra last argument with which the generator gives a variate of the size of `variate`: the trial count of a
  /// multinomial, or the dimension of a correlation matrix. Null if the generator takes none.
  Real (*random_size)(const Operand& variate) = nullptr;
  /// Whether a variate is the outcome of a single trial.
  bool is_categorical = false;
  /// For a count of successes: the index of the argument that is the number of trials.
  std::optional<std::size_t> trial_count_index;

  bool is_discrete() const { return variate.form == Form::kInteger || variate.form == Form::kIntegers; }
  bool is_univariate() const { return variate.form == Form::kReal || variate.form == Form::kInteger; }
};

const std::vector<Family>& get_families();
/// Null if there is no family of that name.
const Family* find_family(std::string_view name);

}  // namespace lockstep::math
