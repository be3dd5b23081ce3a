// Synthetic draws with known properties.
#pragma once

#include <algorithm>
#include <cmath>
#include <deque>
#include <random>
#include <string>
#include <vector>

#include "lockstep/draws.hpp"

namespace lockstep {

class SyntheticDraws final : public Draws {
 public:
  SyntheticDraws(std::size_t chain_count, std::size_t draw_count, unsigned seed = 1)
      : chain_count_(chain_count), draw_count_(draw_count), random_(seed) {}

  /// Adds the element x[n], whose every draw is `generate(random)`. The result is indexed [chain][draw].
  template <class Generate>
  std::vector<double>& add_element(Generate generate, Element::Role role = Element::Role::kParameter) {
    elements_.push_back({"x[" + std::to_string(elements_.size() + 1) + "]", role});
    std::vector<double>& values = values_.emplace_back(chain_count_ * draw_count_);
    for (double& value : values) value = generate(random_);
    return values;
  }

  std::vector<double>& add_constant(double value, Element::Role role = Element::Role::kParameter) {
    return add_element([value](auto&) { return value; }, role);
  }

  /// Adds stationary chains x' = φ x + noise with unit variance, whose ESS is N (1 - φ) / (1 + φ).
  std::vector<double>& add_autoregressive(double phi, Element::Role role = Element::Role::kParameter) {
    std::vector<double>& x = add_element(std::normal_distribution<>(), role);
    for (std::size_t i = 0; i < x.size(); ++i) {
      if (i % draw_count_ > 0) x[i] = phi * x[i - 1] + std::sqrt(1 - phi * phi) * x[i];
    }
    return x;
  }

  std::size_t chains() const override { return chain_count_; }
  std::size_t draws() const override { return draw_count_; }
  const std::vector<Element>& elements() const override { return elements_; }
  void read(const DrawRange& range, double* output) const override {
    for (std::size_t element = range.first_element; element < range.first_element + range.elements; ++element) {
      for (std::size_t chain = 0; chain < chain_count_; ++chain) {
        output = std::copy_n(&values_[element][chain * draw_count_ + range.first_draw], range.draws, output);
      }
    }
  }

 private:
  std::size_t chain_count_;
  std::size_t draw_count_;
  std::mt19937_64 random_;
  std::vector<Element> elements_;
  /// A deque keeps the references that `add_element` returns valid.
  std::deque<std::vector<double>> values_;
};

}  // namespace lockstep
