// Construction of a parameterisation, and the conversion of points to it.
#include "mcmc/parameterisation.hpp"

#include <memory>
#include <utility>

#include "lockstep/error.hpp"
#include "simd/arrays.hpp"

namespace lockstep::mcmc {

Parameterisation::Parameterisation(const target::Target& model, std::vector<target::GaussianSite> sites)
    : model_(model), sites_(std::move(sites)) {
  if (!is_non_centred()) return;
  if (model.get_hierarchy() == nullptr || sites_.size() != model.get_dimension()) {
    throw Error("the sampler's checkpoint is of a hierarchy that the model does not have");
  }
  non_centred_ = model.get_hierarchy()->make_non_centred_target(sites_);
}

Points Parameterisation::map_from_model(Points points) const {
  if (!is_non_centred() || points.empty()) return points;
  const std::unique_ptr<target::Mapper> mapper = non_centred_.from_model->make_mapper();
  simd::LaneVector mapped(model_.get_dimension());
  for (std::vector<double>& point : points) {
    mapper->evaluate(simd::broadcast(point).data(), nullptr, mapped.data());
    point = simd::get_lane(mapped, 0);
  }
  return points;
}

}  // namespace lockstep::mcmc
