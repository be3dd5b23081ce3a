// A target as a function of some of its coordinates, with the others held fixed.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "simd/arrays.hpp"
#include "target/target.hpp"

namespace lockstep::analysis {

class SectionEvaluator final : public target::Evaluator {
 public:
  SectionEvaluator(const target::Target& full_target, std::vector<std::size_t> free_coordinates,
                   simd::LaneVector full_position)
      : full_evaluator_(full_target.make_evaluator()),
        free_coordinates_(std::move(free_coordinates)),
        full_position_(std::move(full_position)),
        full_gradient_(full_position_.size()) {}

  /// All coordinates. Each lane may have its own values of the fixed ones.
  simd::LaneVector& get_full_position() { return full_position_; }

  void evaluate(const simd::Lanes* position, simd::Lanes* log_density, simd::Lanes* gradient,
                simd::Mask active) override {
    for (std::size_t k = 0; k < free_coordinates_.size(); ++k) full_position_[free_coordinates_[k]] = position[k];
    full_evaluator_->evaluate(full_position_.data(), log_density, gradient != nullptr ? full_gradient_.data() : nullptr,
                              active);
    if (gradient == nullptr) return;
    for (std::size_t k = 0; k < free_coordinates_.size(); ++k) gradient[k] = full_gradient_[free_coordinates_[k]];
  }

 private:
  std::unique_ptr<target::Evaluator> full_evaluator_;
  std::vector<std::size_t> free_coordinates_;
  simd::LaneVector full_position_;
  simd::LaneVector full_gradient_;
};

class SectionTarget final : public target::Target {
 public:
  /// `full_position` gives the fixed coordinates their values.
  SectionTarget(std::unique_ptr<Target> full_target, std::vector<std::size_t> free_coordinates,
                std::span<const double> full_position)
      : full_target_(std::move(full_target)),
        free_coordinates_(std::move(free_coordinates)),
        full_position_(simd::broadcast(full_position)) {}

  std::size_t get_dimension() const override { return free_coordinates_.size(); }
  target::Traits get_traits() const override { return full_target_->get_traits(); }
  std::string get_coordinate_name(std::size_t coordinate) const override {
    return full_target_->get_coordinate_name(free_coordinates_[coordinate]);
  }
  std::unique_ptr<target::Evaluator> make_evaluator() const override {
    return std::make_unique<SectionEvaluator>(*full_target_, free_coordinates_, full_position_);
  }

 private:
  std::unique_ptr<Target> full_target_;
  std::vector<std::size_t> free_coordinates_;
  simd::LaneVector full_position_;
};

}  // namespace lockstep::analysis
