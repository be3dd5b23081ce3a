// The coordinates in which the chains move: the model's own, or partially non-centred ones.
#pragma once

#include <vector>

#include "target/hierarchy.hpp"

namespace lockstep::mcmc {

/// Unconstrained points, one vector each.
using Points = std::vector<std::vector<double>>;

class Parameterisation {
 public:
  /// Empty `sites` select the model's coordinates. `model` must outlive the object.
  /// Throws Error if `sites` do not match the model's hierarchy.
  explicit Parameterisation(const target::Target& model, std::vector<target::GaussianSite> sites = {});

  bool is_non_centred() const { return !sites_.empty(); }
  const std::vector<target::GaussianSite>& get_sites() const { return sites_; }
  /// The density in these coordinates.
  const target::Target& get_target() const { return is_non_centred() ? *non_centred_.target : model_; }
  const target::Target& get_model() const { return model_; }
  /// Null unless `is_non_centred`.
  const target::Map* get_map_to_model() const { return non_centred_.to_model.get(); }
  /// A NaN coordinate makes the coordinates that depend on it NaN or arbitrary.
  Points map_from_model(Points points) const;

 private:
  const target::Target& model_;
  std::vector<target::GaussianSite> sites_;
  target::NonCentredTarget non_centred_;
};

}  // namespace lockstep::mcmc
