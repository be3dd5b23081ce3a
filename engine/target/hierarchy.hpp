// Group-level coordinates, whose prior has a parameter as its scale, and their partially non-centred parameterisation.
#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <vector>

#include "target/map.hpp"
#include "target/target.hpp"

namespace lockstep::target {

/// The factor exp(slope x − precision x² / 2), a Gaussian approximation to the likelihood of one coordinate x.
struct GaussianSite {
  double precision = 0;
  double slope = 0;
};

/// The same posterior in coordinates z. Each group-level coordinate is standardised by the product of its Gaussian site
/// and a normal with its prior's location and scale. That is non-centred for a small scale, and centred for a large
/// one.
struct NonCentredTarget {
  std::unique_ptr<Target> target;
  /// Outputs the model's coordinates x, followed by log |∂x / ∂z|.
  std::unique_ptr<Map> to_model;
  std::unique_ptr<Map> from_model;
};

/// A Hierarchy must outlive the objects that its methods return.
class Hierarchy {
 public:
  struct GroupLevelCoordinates {
    /// May be empty.
    std::vector<std::size_t> coordinates;
    /// The density without the priors of `coordinates`.
    std::unique_ptr<Target> remaining_density;
  };

  virtual ~Hierarchy() = default;
  virtual GroupLevelCoordinates find_group_level_coordinates() const = 0;
  /// `sites` has an element for each coordinate, of which the group-level ones are read. Any sites give the exact
  /// posterior.
  virtual NonCentredTarget make_non_centred_target(std::span<const GaussianSite> sites) const = 0;
};

}  // namespace lockstep::target
