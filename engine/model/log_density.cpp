// Evaluators that run a kernel, and evaluators that run a definition at every point.
#include "model/log_density.hpp"

#include <algorithm>
#include <cmath>
#include <lockstep/builder.hpp>
#include <vector>

#include "graph/evaluate.hpp"
#include "model/lane_loop.hpp"
#include "model/output_map.hpp"
#include "simd/arithmetic.hpp"

namespace lockstep::model {
namespace {

using Expression = LogDensity::Expression;

/// A position that has overflowed is a numerical failure of the sampler, and not a point that the model reaches.
void raise_fatal_error_at(const Expression& expression, std::span<const double> position) {
  if (std::ranges::all_of(position, [](double x) { return std::isfinite(x); })) expression.raise_fatal_error(position);
}

class KernelEvaluator final : public target::Evaluator {
 public:
  KernelEvaluator(const Expression& expression, const backend::Kernel& kernel, const target::Map* fatal_error_number)
      : expression_(expression), runner_(kernel), fatal_error_number_(fatal_error_number) {}

  void evaluate(const simd::Lanes* position, simd::Lanes* log_density, simd::Lanes* gradient,
                simd::Mask active) override {
    runner_.evaluate_sum(position, log_density, gradient);
    if (fatal_error_mapper_) check_fatal_errors(position, log_density, active);
  }

  void set_fatal_errors_enabled(bool enabled) override {
    if (!enabled) {
      fatal_error_mapper_.reset();
    } else if (fatal_error_number_ != nullptr && !fatal_error_mapper_) {
      fatal_error_mapper_ = fatal_error_number_->make_mapper();
    }
  }

 private:
  /// A fatal error also makes the density NaN, so a block without NaN needs no further work.
  void check_fatal_errors(const simd::Lanes* position, const simd::Lanes* log_density, simd::Mask active) {
    if (log_density != nullptr && std::ranges::none_of(*log_density, [](double x) { return std::isnan(x); })) return;
    simd::Lanes numbers;
    fatal_error_mapper_->evaluate(position, nullptr, &numbers);
    simd::for_each_lane(active, [&](std::size_t lane) {
      if (numbers[lane] == 0) return;
      raise_fatal_error_at(expression_, extract_lane(position, expression_.trace.input_count, lane));
    });
  }

  const Expression& expression_;
  backend::KernelExecutor runner_;
  const target::Map* fatal_error_number_;
  /// Null while fatal errors are disabled.
  std::unique_ptr<target::Mapper> fatal_error_mapper_;
};

class InterpretedEvaluator final : public target::Evaluator {
 public:
  explicit InterpretedEvaluator(const Expression& expression) : expression_(expression) {}

  void evaluate(const simd::Lanes* position, simd::Lanes* log_density, simd::Lanes* gradient,
                simd::Mask active) override {
    const std::size_t dimension = expression_.trace.input_count;
    lane_loop_.run(active, [&](std::size_t lane) {
      const std::vector<double> point = extract_lane(position, dimension, lane);
      std::vector<double> point_gradient(dimension, graph::kNaN);
      const double value = interpret_log_density(expression_, point, gradient != nullptr ? &point_gradient : nullptr,
                                                 are_fatal_errors_enabled_);
      if (log_density != nullptr) (*log_density)[lane] = value;
      for (std::size_t i = 0; gradient != nullptr && i < dimension; ++i) gradient[i][lane] = point_gradient[i];
    });
  }

  void set_fatal_errors_enabled(bool enabled) override { are_fatal_errors_enabled_ = enabled; }

 private:
  const Expression& expression_;
  bool are_fatal_errors_enabled_ = false;
  LaneLoop lane_loop_;
};

}  // namespace

double interpret_log_density(const Expression& expression, std::span<const double> point, std::vector<double>* gradient,
                             bool are_fatal_errors_enabled) try {
  if (gradient == nullptr && !expression.needs_graph) return expression.interpret(make_plain_inputs(point)).value();
  graph::Graph graph;
  const graph::Recording recording(graph);
  const Real log_density = expression.interpret(make_valued_inputs(graph, point));
  if (gradient != nullptr) *gradient = graph::compute_gradient(graph, point, log_density);
  // A sum that was reassembled from nodes carries no value.
  return expression.needs_graph ? graph::evaluate_outputs(graph, point, {&log_density, 1})[0] : log_density.value();
} catch (const DomainError&) {
  return -kInfinity;
} catch (const FatalError&) {
  if (are_fatal_errors_enabled) raise_fatal_error_at(expression, point);
  return -kInfinity;
}

const LogDensity::Kernels& LogDensity::get_kernels() const {
  return kernels_.get([&] {
    std::unique_ptr<target::Map> fatal_error_number;
    if (!expression_.fatal_error_number.is_known()) {
      fatal_error_number = make_compiled_map(expression_.trace, {expression_.fatal_error_number});
      fatal_error_number->get_cost();  // Compiles the map before the density's kernel consumes the graph.
    }
    return Kernels{backend::Kernel::compile_sum(std::move(*expression_.trace.graph), expression_.log_density),
                   std::move(fatal_error_number)};
  });
}

target::Traits LogDensity::get_traits() const {
  if (expression_.trace.failure_reason) {
    // A gradient also records a graph and sweeps it in both directions.
    constexpr double kGradientCostRatio = 3;
    const double cost = estimate_interpretation_cost(expression_.trace);
    return {.density_cost = cost, .gradient_cost = kGradientCostRatio * cost};
  }
  const auto& statistics = get_kernels().log_density.get_statistics();
  return {.density_cost = std::max(1.0, statistics.value_cost),
          .gradient_cost = std::max(1.0, statistics.gradient_cost)};
}

std::unique_ptr<target::Evaluator> LogDensity::make_evaluator() const {
  if (expression_.trace.failure_reason) return std::make_unique<InterpretedEvaluator>(expression_);
  const Kernels& kernels = get_kernels();
  return std::make_unique<KernelEvaluator>(expression_, kernels.log_density, kernels.fatal_error_number.get());
}

}  // namespace lockstep::model
