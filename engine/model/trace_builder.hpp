// The implementation of Builder, which records one run of a model's definition.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <lockstep/builder.hpp>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "math/context.hpp"
#include "model/datum.hpp"
#include "model/factors.hpp"
#include "model/trace.hpp"

namespace lockstep::model {

/// A definition with one data set. A model that was updated has several: the first declares the parameters, and the
/// last the derived quantities.
struct Instance {
  Definition definition;
  Data data;
};

/// What a run appends to its factor list, besides the parameters.
enum class FactorRecording : std::uint8_t {
  kNone,
  kParameterDensities,  ///< only the calls whose variate depends on parameters, so that memory is independent of rows
  kAll,
};

struct TraceOptions {
  bool needs_density = true;
  bool needs_jacobian = true;
  bool needs_generated_quantities = false;
  FactorRecording factor_recording = FactorRecording::kNone;
  /// Unless this is empty, the definition stops once all these variables are declared.
  std::set<std::string> required_variables;
  /// If set, provides the constrained values of each parameter in place of the inputs, and there is no Jacobian.
  std::function<std::vector<Real>(Builder&, const Variable&, const Constraint&)> make_parameter_values;
};

struct DerivedVariable {
  Variable variable;
  std::vector<Real> values;
  SourceLocation location;
};

struct TraceResult {
  FactorList factors;
  std::vector<DerivedVariable> derived_variables;
  /// The sum of all terms and guards.
  Real log_density;
  /// NaN where a check in the generated quantities fails, and 0 elsewhere.
  Real generated_guard;
  /// The number (from 1) of the element of `fatal_error_messages` that a point reaches, or 0. It covers the generated
  /// quantities if the options ask for them, and otherwise the density.
  Real fatal_error_number;
  std::vector<std::string> fatal_error_messages;
  /// For a run with values, the first parameter whose Jacobian is not finite.
  std::optional<std::string> jacobian_failure;
  /// The names of the data arrays that are the variate of a distribution.
  std::vector<std::string> observed_names;
  std::vector<std::string> warnings;
  bool has_discontinuities = false;
  bool has_generated_quantities = false;
};

class TraceBuilder final : public Builder, public math::Context {
 public:
  TraceBuilder(Inputs inputs, TraceOptions options) : inputs_(std::move(inputs)), options_(std::move(options)) {}

  /// Calls the definition of each instance.
  void run(std::span<const Instance> instances);
  /// Sets the data of a builder that is called without `run`.
  void set_data(const Data& data);
  /// Emits the pending NaN checks and returns what was recorded, also after `run` has thrown.
  TraceResult finish();

  std::vector<Real> data(std::string_view name) override { return make_traced_data(data_, name); }
  std::vector<Real> parameters(const std::string& name, const Shape& shape, const Constraint& constraint) override;
  void add(Real term, Part part) override;
  void add(const Operand& x, const Distribution& distribution, const Truncation& truncation, Part part) override;
  void add_custom_density(std::span<const Real> variate, Real log_density, Part part) override;
  Real get_total() override { return symbolic_total_ + known_total_; }
  Real log_density(const Operand& x, const Distribution& distribution) override;
  Real log_cdf(Real x, const Distribution& distribution) override;
  Real log_ccdf(Real x, const Distribution& distribution) override;
  std::vector<Real> random_array(const Distribution& distribution) override;
  void derived(const std::string& name, const Shape& shape, std::span<const Real> values, bool is_integer) override;
  bool needs_density() const override { return options_.needs_density; }
  bool generating() override;
  void require(Real condition, const std::function<std::string()>& message) override;
  void require(const std::string& name, const Shape& shape, std::span<const Real> values,
               const Constraint& constraint) override;
  void fail_unless(Real condition, const std::function<std::string()>& message) override;
  void begin_when(Real condition) override { path_conditions_.push_back(get_path_condition() && condition); }
  void end_when() override;
  void may_jump() override { result_.has_discontinuities = result_.has_discontinuities || !is_generating_; }
  bool has_values() const override { return inputs_.has_values; }
  double concrete(Real x, std::string_view description) override;
  void warn(const std::string& message) override;
  void set_statement_provider(std::function<StatementInfo()> provider) override {
    get_statement_ = std::move(provider);
  }
  math::Context& get_math_context() override { return *this; }

  bool is_unconditional() const override {
    return get_path_condition().is_known() && get_path_condition().value() != 0;
  }
  std::string get_datum_name(Real x) const override;
  void reject_unless(Real condition) override;
  void reject_if_nan(Real x) override;
  Real draw_uniform() override;

 private:
  struct NanCheck {
    graph::NodeId value;
    /// 0 for an unconditional check.
    graph::NodeId path_condition;

    bool operator==(const NanCheck&) const = default;
  };

  Real get_path_condition() const { return path_conditions_.back(); }
  StatementInfo get_statement() const { return get_statement_ ? get_statement_() : StatementInfo{}; }
  Site make_site();
  bool records_all_factors() const { return options_.factor_recording == FactorRecording::kAll && !is_generating_; }
  bool needs_checks() const { return is_generating_ || options_.needs_density; }

  // trace_builder.cpp
  void register_name(const std::string& name);
  void stop_if_complete(const std::string& declared_name);
  std::vector<Real> constrain_inputs(const ParameterDeclaration& parameter);
  std::vector<Real> reuse_parameter(const std::string& name, const Shape& shape, const Constraint& constraint);
  Real call_distribution(DistributionCall::Function function, const Operand& x, const Distribution& distribution);
  void record_call(DistributionCall call, const Operand& x, std::span<const Operand> arguments);
  void record_observed_name(Real variate);
  void add_term(Factor factor);

  // trace_checks.cpp
  void add_check(Real passes, const std::function<Site()>& get_site);
  void emit_nan_checks();

  Inputs inputs_;
  TraceOptions options_;
  TraceResult result_;
  std::function<StatementInfo()> get_statement_;

  Data data_;
  DatumIndex datum_index_;
  const DataArray* last_observed_array_ = nullptr;
  std::size_t data_set_ = 0;
  bool is_last_data_set_ = true;

  std::set<std::string> variable_names_;
  std::size_t reused_parameter_count_ = 0;
  /// For each enclosing `begin_when`, the conjunction of its condition and all outer ones.
  std::vector<Real> path_conditions_{1};
  Real symbolic_total_;
  double known_total_ = 0;
  /// Describes the first density since the last term that was known and not finite.
  std::optional<std::string> density_failure_;

  Real last_check_ = 1;
  /// The conditions of the checks that are not yet part of `passes_earlier_checks_`, which only a fatal error needs.
  std::vector<Real> recent_checks_;
  Real passes_earlier_checks_ = 1;
  std::vector<SourceLocation> fatal_error_locations_;
  std::vector<NanCheck> nan_checks_;
  /// Parallel to `nan_checks_` if all factors are recorded, and otherwise empty.
  std::vector<Site> nan_check_sites_;

  bool is_generating_ = false;
  std::optional<Real> seed_;
  double variate_count_ = 0;
};

/// Runs `instances` on a new builder.
TraceResult run_definitions(std::span<const Instance> instances, Inputs inputs, TraceOptions options);

}  // namespace lockstep::model
