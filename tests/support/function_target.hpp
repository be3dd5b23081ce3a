// Hand-written targets for tests and benchmarks.
#pragma once

#include <functional>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "simd/arithmetic.hpp"
#include "simd/arrays.hpp"
#include "target/target.hpp"

namespace lockstep::support {

/// A target from a function with the signature of `Evaluator::evaluate`, without the mask. Each evaluator has a copy.
class BlockTarget : public target::Target {
 public:
  using Function = std::function<void(const simd::Lanes*, simd::Lanes*, simd::Lanes*)>;

  BlockTarget(std::size_t dimension, target::Traits traits, Function function)
      : dimension_(dimension), traits_(traits), function_(std::move(function)) {}

  std::size_t get_dimension() const override { return dimension_; }
  target::Traits get_traits() const override { return traits_; }
  std::unique_ptr<target::Evaluator> make_evaluator() const override {
    return std::make_unique<FunctionEvaluator>(function_);
  }

 private:
  struct FunctionEvaluator final : target::Evaluator {
    explicit FunctionEvaluator(Function function) : function(std::move(function)) {}
    void evaluate(const simd::Lanes* position, simd::Lanes* log_density, simd::Lanes* gradient,
                  simd::Mask /*active*/) override {
      simd::Lanes unused_log_density;
      function(position, log_density != nullptr ? log_density : &unused_log_density, gradient);
    }
    Function function;
  };

  std::size_t dimension_;
  target::Traits traits_;
  Function function_;
};

/// A target from a function of one point. With `has_gradient`, it must fill its second argument.
inline BlockTarget make_point_target(
    std::size_t dimension, bool has_gradient,
    const std::function<double(const std::vector<double>&, std::vector<double>&)>& function) {
  const auto evaluate_block =
      [function, x = std::vector<double>(dimension), point_gradient = std::vector<double>(dimension)](
          const simd::Lanes* position, simd::Lanes* log_density, simd::Lanes* gradient) mutable {
        for (std::size_t lane = 0; lane < simd::kLanes; ++lane) {
          for (std::size_t i = 0; i < x.size(); ++i) x[i] = position[i][lane];
          (*log_density)[lane] = function(x, point_gradient);
          for (std::size_t i = 0; gradient != nullptr && i < x.size(); ++i) gradient[i][lane] = point_gradient[i];
        }
      };
  return {dimension, {.has_gradient = has_gradient, .density_cost = 1000, .gradient_cost = 2000}, evaluate_block};
}

/// Independent normals of mean 0.
inline BlockTarget make_normal_target(std::size_t dimension, double variance = 1) {
  const auto size = static_cast<double>(dimension);
  return {dimension,
          {.density_cost = 30 + 2 * size, .gradient_cost = 30 + 4 * size},
          [=](const simd::Lanes* x, simd::Lanes* log_density, simd::Lanes* gradient) {
            *log_density = -0.5 / variance * simd::sum_of_squares(x, dimension);
            if (gradient != nullptr) simd::scale(simd::broadcast(-1 / variance), x, gradient, dimension);
          }};
}

}  // namespace lockstep::support
