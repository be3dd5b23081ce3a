// A model that is given by a definition.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "model/lazy.hpp"
#include "model/log_density.hpp"
#include "model/metadata.hpp"
#include "model/model_core.hpp"
#include "model/trace_builder.hpp"
#include "target/hierarchy.hpp"

namespace lockstep::model {

/// The constructor traces the posterior, and the compiler consumes that graph. All questions that separate prior and
/// likelihood share one further trace with the complete factor list, so that sampling does not pay for its memory.
class DefinedModel : public ModelCore {
 public:
  /// With several instances, the posterior has the prior of the first and the likelihood of each, under `split`.
  DefinedModel(std::vector<Instance> instances, Source source, Split split = {});

  const std::vector<Variable>& get_parameters() const override { return metadata_.parameters; }
  const target::Target& get_target() const override { return *target_; }
  std::vector<std::string> get_warnings() const override { return metadata_.warnings; }
  Quantities make_quantities(const std::vector<std::string>* keep) const override;
  std::unique_ptr<Map> make_unconstraining_map() const override;
  std::vector<double> unconstrain(const Data& point, bool is_partial) const override;
  std::unique_ptr<target::Target> make_density(const TermSelection& terms) const override;
  std::unique_ptr<Map> make_prior_summands(const Split& split) const override;
  Observations make_observations(const Split& split) const override;
  const Source& get_source() const override { return source_; }
  const std::vector<Data>& get_data_sets() const override { return data_sets_; }
  const std::vector<std::string>& get_observed_names() const override { return metadata_.observed_names; }

  const std::vector<Instance>& get_instances() const { return instances_; }
  bool has_discontinuities() const { return has_discontinuities_; }
  bool has_fatal_errors() const { return has_fatal_errors_; }
  /// `split` with the lines that were assigned when the model was constructed.
  Split merge_split(Split split) const;

  /// Runs the definitions. The log density of the result has only the parts that `terms` selects.
  TraceResult run(Inputs inputs, const TermSelection& terms, FactorRecording recording = FactorRecording::kNone) const;
  /// A target with the model's names and priors. `to_model` maps its coordinates to the model's, if they differ.
  std::unique_ptr<target::Target> make_target(LogDensity::Expression expression, bool has_discontinuities,
                                              std::unique_ptr<Map> to_model = nullptr) const;

 private:
  class ModelTarget;

  struct FactorTrace {
    Trace trace;
    TraceResult result;
  };

  const FactorTrace& get_factor_trace() const;
  bool needs_split(const TermSelection& terms) const;
  /// Records the density of `terms` in the current graph, which must contain the nodes of `result`.
  Real select_terms(const TraceResult& result, const TermSelection& terms) const;

  std::vector<Instance> instances_;
  std::vector<Data> data_sets_;
  Source source_;
  Split split_;
  ModelMetadata metadata_;
  bool has_discontinuities_ = false;
  bool has_fatal_errors_ = false;
  std::unique_ptr<target::Hierarchy> hierarchy_;
  std::unique_ptr<target::Target> target_;
  Lazy<FactorTrace> factor_trace_;
};

}  // namespace lockstep::model
