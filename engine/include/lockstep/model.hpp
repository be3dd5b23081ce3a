// A model: what Lockstep samples and analyses, defined by the builder, a callback or a Stan program.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <lockstep/data.hpp>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace lockstep {

class Builder;
namespace model {
class ModelCore;
}

/// The extents of a row-major array. Empty for a scalar.
using Shape = std::vector<std::size_t>;

inline std::size_t element_count(const Shape& shape) {
  std::size_t count = 1;
  for (const std::size_t extent : shape) count *= extent;
  return count;
}

/// A named array that is stored with each draw.
struct Variable {
  enum class Role : std::uint8_t {
    kParameter,
    kTransformed,  ///< a function of the parameters that the density may use
    kGenerated,    ///< computed for stored draws only, and possibly random
  };
  std::string name;
  Shape shape;
  Role role = Role::kParameter;
  bool is_integer = false;
  /// For a parameter, the constant bounds of each element, infinite if there is none. Otherwise empty.
  std::vector<double> lower;
  std::vector<double> upper;
  /// For a parameter, the ascending indexes of the elements that its constraint fixes, such as the diagonal of a
  /// correlation matrix. Unknown in a run file of release 0.1 or of another program.
  std::optional<std::vector<std::size_t>> fixed_elements;

  std::size_t size() const { return element_count(shape); }
};

/// The name and text of a Stan program, as stored in a run file. Empty for a model written in C++.
struct Source {
  std::string name;
  std::string text;
};

/// Defines a model by calling the builder. It may be called several times, also concurrently, and must be
/// deterministic.
using Definition = std::function<void(Builder&)>;

/// Immutable and cheap to copy.
class Model {
 public:
  /// Runs `definition`, which reads `data` through Builder::data. Throws Error if either is invalid.
  explicit Model(Definition definition, Data data = {}, Source source = {});
  explicit Model(std::shared_ptr<const model::ModelCore> core) : core_(std::move(core)) {}

  /// In declaration order.
  const std::vector<Variable>& parameters() const;
  /// The number of unconstrained coordinates.
  std::size_t dimension() const;

  const model::ModelCore& get_core() const { return *core_; }

 private:
  std::shared_ptr<const model::ModelCore> core_;
};

/// Assigns ambiguous statements to the prior or the likelihood, by line number.
struct Split {
  std::vector<std::size_t> prior_lines;
  std::vector<std::size_t> likelihood_lines;
};

struct Density {
  /// Includes all normalising constants, and excludes the Jacobian.
  double log_density = 0;
  double log_jacobian = 0;
  /// The gradient of `log_density + log_jacobian` in the unconstrained coordinates. Empty if the model has no gradient.
  std::vector<double> gradient;
  /// The name of each coordinate.
  std::vector<std::string> coordinates;
  /// The cause of a non-finite `log_density`. Otherwise empty.
  std::string problem;
};

/// Evaluates the density at `point`, which holds the constrained value of every parameter.
Density density(const Model& model, const Data& point);

std::string to_json(const Density& density);
std::string to_table(const Density& density);

}  // namespace lockstep
