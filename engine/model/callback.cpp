// The callback adapter: a definition declares the parameters and their prior, and the user's code adds the other terms.
#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <lockstep/callback.hpp>
#include <mutex>

#include "model/defined_model.hpp"
#include "model/lane_loop.hpp"
#include "model/log_density.hpp"
#include "model/output_map.hpp"
#include "parallel/parallel.hpp"
#include "parallel/per_thread.hpp"
#include "simd/arithmetic.hpp"

namespace lockstep {
namespace model {
namespace {

static_assert(PointBlock::kPoints == simd::kLanes && sizeof(simd::Lanes) == simd::kLanes * sizeof(double));

/// Costs of one point, in the units of target::Traits. A callback on a block is assumed to be vectorised arithmetic,
/// and a callback on a point to be a simulator.
constexpr double kCostPerSecond = 3e10;
constexpr double kDefaultBlockCallbackCost = 1e3;
constexpr double kDefaultPointCallbackCost = 1e6;
constexpr double kCallbackGradientCostRatio = 2;

/// The user's code, with an instance for each thread.
class CallbackInstances {
 public:
  CallbackInstances(Callback callback, bool is_serial)
      : prototype_(std::move(callback)), is_serial_(is_serial), by_thread_([this] {
          const std::scoped_lock lock(mutex_);
          return prototype_.make ? prototype_.make() : prototype_;
        }) {}

  const Callback& get_prototype() const { return prototype_; }

  template <class Function>
  void invoke(Function function) {
    if (!is_serial_) return function(by_thread_.get_local());
    const std::scoped_lock lock(mutex_);
    function(prototype_);
  }

 private:
  Callback prototype_;
  bool is_serial_;
  std::mutex mutex_;
  parallel::PerThread<Callback> by_thread_;
};

/// The compiled computations before and after a call.
struct CallbackAdapters {
  /// Maps the coordinates u to the parameters' elements x(u), followed by the sum of the definition's terms.
  std::unique_ptr<Map> forward;
  /// That sum plus w . x(u), for further inputs w. With the callback's gradient as w, its gradient is the total
  /// gradient.
  std::unique_ptr<LogDensity> backward;
};

class CallbackEvaluator final : public target::Evaluator {
 public:
  CallbackEvaluator(CallbackInstances& instances, const CallbackAdapters& adapters, const DefinedModel& prior)
      : instances_(instances),
        prior_(prior),
        adapters_(adapters),
        forward_(adapters.forward->make_mapper()),
        dimension_(prior.DefinedModel::get_target().get_dimension()),
        element_count_(adapters.forward->get_output_count() - 1),
        values_(element_count_ + 1),
        backward_inputs_(dimension_ + element_count_),
        backward_gradient_(dimension_ + element_count_),
        points_(2 * simd::kLanes * element_count_) {}

  void evaluate(const simd::Lanes* position, simd::Lanes* log_density, simd::Lanes* gradient,
                simd::Mask active) override {
    forward_->evaluate(position, nullptr, values_.data());
    const simd::Mask valid_lanes = active & find_finite_lanes();
    if (prior_evaluator_ && valid_lanes != active) {
      prior_evaluator_->evaluate(position, &result_, nullptr, active & ~valid_lanes);
    }
    result_.fill(-kInfinity);
    if (instances_.get_prototype().block) {
      call_on_block(valid_lanes, gradient != nullptr);
    } else {
      lane_loop_.run(valid_lanes, [this, needs_gradient = gradient != nullptr](std::size_t lane) {
        call_on_point(lane, needs_gradient);
      });
    }
    for (std::size_t lane = 0; log_density != nullptr && lane < simd::kLanes; ++lane) {
      (*log_density)[lane] = (valid_lanes >> lane & 1) != 0 ? values_.back()[lane] + result_[lane] : -kInfinity;
    }
    if (gradient == nullptr) return;
    if (!backward_) backward_ = adapters_.backward->make_evaluator();
    std::copy_n(position, dimension_, backward_inputs_.begin());
    backward_->evaluate(backward_inputs_.data(), nullptr, backward_gradient_.data(), valid_lanes);
    std::copy_n(backward_gradient_.begin(), dimension_, gradient);
  }

  void set_fatal_errors_enabled(bool enabled) override {
    prior_evaluator_ =
        enabled && prior_.has_fatal_errors() ? prior_.DefinedModel::get_target().make_evaluator() : nullptr;
    if (prior_evaluator_) prior_evaluator_->set_fatal_errors_enabled(true);
  }

 private:
  /// The user's code never sees a point that has overflowed, or that the prior rejects.
  simd::Mask find_finite_lanes() const {
    simd::Lanes zero_if_finite{};
    for (const simd::Lanes& value : values_) {
      for (std::size_t lane = 0; lane < simd::kLanes; ++lane) zero_if_finite[lane] += 0 * value[lane];
    }
    simd::Mask finite = 0;
    for (std::size_t lane = 0; lane < simd::kLanes; ++lane) finite |= simd::Mask{zero_if_finite[lane] == 0} << lane;
    return finite;
  }

  void call_on_point(std::size_t lane, bool needs_gradient) {
    const std::span point = std::span(points_).subspan(2 * lane * element_count_, element_count_);
    const std::span gradient =
        std::span(points_).subspan((2 * lane + 1) * element_count_, needs_gradient ? element_count_ : 0);
    for (std::size_t i = 0; i < element_count_; ++i) point[i] = values_[i][lane];
    std::ranges::fill(gradient, 0);
    instances_.invoke([&](const Callback& callback) { result_[lane] = callback.point(point, gradient); });
    for (std::size_t i = 0; i < gradient.size(); ++i) backward_inputs_[dimension_ + i][lane] = gradient[i];
  }

  void call_on_block(simd::Mask valid_lanes, bool needs_gradient) {
    if (valid_lanes == 0) return;
    simd::for_each_lane(~valid_lanes & simd::kAllLanes, [&](std::size_t idle) {
      for (std::size_t i = 0; i < element_count_; ++i) values_[i][idle] = values_[i][std::countr_zero(valid_lanes)];
    });
    if (needs_gradient) std::fill_n(backward_inputs_.data() + dimension_, element_count_, simd::Lanes{});
    const PointBlock block{element_count_, values_[0].data(), result_.data(),
                           needs_gradient ? backward_inputs_[dimension_].data() : nullptr};
    // Isolation keeps a callback that starts parallel tasks itself from being re-entered on its thread.
    parallel::run_isolated([&] { instances_.invoke([&](const Callback& callback) { callback.block(block); }); });
  }

  CallbackInstances& instances_;
  const DefinedModel& prior_;
  const CallbackAdapters& adapters_;
  std::unique_ptr<Mapper> forward_;
  std::unique_ptr<target::Evaluator> backward_;
  /// Raises the fatal errors of the definition. Null while they are disabled, or if it has none.
  std::unique_ptr<target::Evaluator> prior_evaluator_;
  std::size_t dimension_;
  std::size_t element_count_;
  simd::LaneVector values_;
  simd::LaneVector backward_inputs_;
  simd::LaneVector backward_gradient_;
  /// For each lane, a point and its gradient.
  std::vector<double> points_;
  simd::Lanes result_{};
  LaneLoop lane_loop_;
};

class CallbackTarget final : public target::Target {
 public:
  CallbackTarget(const DefinedModel& prior, CallbackInstances& instances, const CallbackOptions& options,
                 const TermSelection& terms)
      : prior_(prior), prior_target_(prior.DefinedModel::get_target()), instances_(instances), options_(options) {
    const auto record_forward = [&](Inputs inputs) {
      const TraceResult result = prior.run(std::move(inputs), terms);
      std::vector<Real> outputs;
      for (const ParameterDeclaration& parameter : result.factors.parameters) {
        outputs.insert(outputs.end(), parameter.values.begin(), parameter.values.end());
      }
      outputs.push_back(result.log_density);
      return outputs;
    };
    std::vector<Real> outputs;
    Trace trace = record_trace(get_dimension(), [&](Inputs inputs) { outputs = record_forward(std::move(inputs)); });
    if (trace.failure_reason)
      throw Error("the prior of a callback model must be traceable, but " + *trace.failure_reason);
    if (instances.get_prototype().has_gradient) {
      LogDensity::Expression backward{.trace = trace.clone(), .log_density = outputs.back()};
      graph::Graph& graph = *backward.trace.graph;
      const graph::Recording recording(graph);
      for (std::size_t i = 0; i + 1 < outputs.size(); ++i) backward.log_density += graph.add_input() * outputs[i];
      backward.trace.input_count = graph.get_input_count();
      adapters_.backward = std::make_unique<LogDensity>(std::move(backward));
    }
    adapters_.forward = make_compiled_map(std::move(trace), std::move(outputs));
  }

  std::size_t get_dimension() const override { return prior_target_.get_dimension(); }
  std::string get_coordinate_name(std::size_t coordinate) const override {
    return prior_target_.get_coordinate_name(coordinate);
  }
  bool is_constrained(std::size_t coordinate) const override { return prior_target_.is_constrained(coordinate); }
  void draw_from_prior(std::uint64_t seed, std::span<double> position) const override {
    prior_target_.draw_from_prior(seed, position);
  }

  target::Traits get_traits() const override {
    const double default_cost =
        instances_.get_prototype().block ? kDefaultBlockCallbackCost : kDefaultPointCallbackCost;
    const double cost = options_.seconds_per_point > 0 ? options_.seconds_per_point * kCostPerSecond : default_cost;
    return {.has_gradient = instances_.get_prototype().has_gradient,
            .has_discontinuities = options_.has_steps,
            .density_cost = cost,
            .gradient_cost = kCallbackGradientCostRatio * cost};
  }

  std::unique_ptr<target::Evaluator> make_evaluator() const override {
    return std::make_unique<CallbackEvaluator>(instances_, adapters_, prior_);
  }

  std::string explain_non_finite_density(std::span<const double> position) const override {
    if (std::string reason = prior_target_.explain_non_finite_density(position); !reason.empty()) return reason;
    simd::LaneVector block;
    for (const double x : position) block.push_back(simd::broadcast(x));
    simd::Lanes value;
    make_evaluator()->evaluate(block.data(), &value, nullptr, 1);
    if (std::isfinite(value[0])) return {};
    constexpr std::size_t kMaxShownElements = 12;
    const std::vector<double> values = constrain(prior_, position);
    std::string point;
    std::size_t next = 0;
    for (const Variable& parameter : prior_.get_parameters()) {
      for (std::size_t i = 0; i < parameter.size() && next < kMaxShownElements; ++i, ++next) {
        point += fmt::format("{}{} = {:.6g}", next == 0 ? "" : ", ",
                             format_element_name(parameter.name, parameter.shape, i), values[next]);
      }
    }
    return fmt::format("the callback returns {} at {}{}", value[0], point,
                       values.size() > kMaxShownElements ? ", ..." : "");
  }

 private:
  const DefinedModel& prior_;
  const target::Target& prior_target_;
  CallbackInstances& instances_;
  CallbackOptions options_;
  CallbackAdapters adapters_;
};

class CallbackModel final : public DefinedModel {
 public:
  CallbackModel(Definition prior, Callback callback, const CallbackOptions& options, bool is_likelihood)
      : DefinedModel({{std::move(prior), {}}}, {}),
        instances_(std::move(callback), options.serial),
        options_(options),
        is_likelihood_(is_likelihood),
        target_(*this, instances_, options, {}) {}

  const target::Target& get_target() const override { return target_; }

  std::unique_ptr<target::Target> make_density(const TermSelection& terms) const override {
    if (terms.prior != terms.likelihood) require_split();
    if (!terms.likelihood) return DefinedModel::make_density(terms);
    return std::make_unique<CallbackTarget>(*this, instances_, options_, terms);
  }

  std::unique_ptr<Map> make_prior_summands(const Split& split) const override {
    require_split();
    return DefinedModel::make_prior_summands(split);
  }

  Observations make_observations(const Split& /*split*/) const override {
    const std::string obstacle = "the likelihood is a callback, so its observations cannot be simulated";
    return {.simulation_failure_reason = obstacle};
  }

 private:
  void require_split() const {
    if (is_likelihood_) return;
    throw Error(
        "this operation must separate prior and likelihood, but the callback computes both. Give callback_model a "
        "definition of the prior, and a callback for the likelihood alone.");
  }

  mutable CallbackInstances instances_;
  CallbackOptions options_;
  bool is_likelihood_;
  CallbackTarget target_;
};

Model make_callback_model(Definition prior, Callback callback, const CallbackOptions& options, bool is_likelihood) {
  if (static_cast<bool>(callback.point) == static_cast<bool>(callback.block))
    throw UsageError("exactly one of Callback::point and Callback::block must be set");
  if (!(options.seconds_per_point >= 0 && options.seconds_per_point < kInfinity)) {
    throw UsageError(
        fmt::format("seconds_per_point is {}, but must be finite and at least 0", options.seconds_per_point));
  }
  return Model(std::make_shared<const CallbackModel>(std::move(prior), std::move(callback), options, is_likelihood));
}

}  // namespace
}  // namespace model

Callback on_point(std::function<double(std::span<const double>)> log_density) {
  return {.point = [log_density = std::move(log_density)](std::span<const double> point, std::span<double>) {
    return log_density(point);
  }};
}

Callback on_point(std::function<double(std::span<const double>, std::span<double>)> log_density) {
  return {.point = std::move(log_density), .has_gradient = true};
}

Callback one_per_thread(std::function<Callback()> make) {
  Callback first = make();
  first.make = std::move(make);
  return first;
}

Model callback_model(std::vector<Parameter> parameters, Callback log_density, const CallbackOptions& options) {
  auto declare = [parameters = std::move(parameters)](Builder& builder) {
    for (const Parameter& parameter : parameters)
      builder.parameters(parameter.name, parameter.shape, between(parameter.lower, parameter.upper));
  };
  return model::make_callback_model(std::move(declare), std::move(log_density), options, false);
}

Model callback_model(Definition prior, Callback log_likelihood, const CallbackOptions& options) {
  return model::make_callback_model(std::move(prior), std::move(log_likelihood), options, true);
}

}  // namespace lockstep
