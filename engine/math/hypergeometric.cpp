// The generalised hypergeometric function, by its series.
#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

#include "graph/graph.hpp"
#include "math/dual.hpp"
#include "math/special.hpp"

namespace lockstep::math {
namespace {

/// Of the inputs a1 ... ap, b1 ... bq, z. Term k + 1 is term k times z prod(a + k) / ((k + 1) prod(b + k)).
class HypergeometricSeries final : public graph::Routine {
 public:
  explicit HypergeometricSeries(std::size_t numerator_count) : numerator_count_(numerator_count) {}

  std::size_t get_output_count() const override { return 1; }
  double estimate_cost() const override { return 5000; }

  void evaluate(std::span<const double> inputs, std::span<double> outputs) const override {
    outputs[0] = sum_series(inputs, inputs.size()).value;
  }

  void pull_back(std::span<const double> inputs, std::span<const double> /*outputs*/,
                 std::span<const double> output_adjoints, std::span<double> input_adjoints) const override {
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      input_adjoints[i] += output_adjoints[0] * sum_series(inputs, i).derivative;
    }
  }

 private:
  /// The sum, with its derivative by the input at `seed_index` if there is one.
  Dual sum_series(std::span<const double> inputs, std::size_t seed_index) const {
    constexpr int kMaxTermCount = 1'000'000;
    // Terms this many times larger than the sum leave it an error of about 1e-10.
    constexpr double kMaxCancellation = 1e6;
    const auto get_input = [&](std::size_t i) { return Dual(inputs[i], i == seed_index ? 1 : 0); };
    const std::size_t z_index = inputs.size() - 1;
    // The terms can grow again until k has passed every negative denominator.
    double last_pole = 0;
    for (std::size_t i = numerator_count_; i < z_index; ++i) last_pole = std::max(last_pole, -inputs[i]);
    Dual term = 1;
    Dual series = 1;
    double largest_term = 1;
    for (int k = 0; k < kMaxTermCount && std::isfinite(series.value); ++k) {
      Dual ratio = get_input(z_index) / (k + 1);
      for (std::size_t i = 0; i < numerator_count_ || numerator_count_ + i < z_index; ++i) {
        if (i < numerator_count_) ratio = ratio * (get_input(i) + k);
        if (numerator_count_ + i < z_index) ratio = ratio / (get_input(numerator_count_ + i) + k);
      }
      term = term * ratio;
      series = series + term;
      largest_term = std::max(largest_term, std::abs(term.value));
      const bool has_terminated = term.value == 0 && term.derivative == 0;
      const bool has_converged = k > last_pole && std::abs(ratio.value) < 1 &&
                                 std::abs(term.value) <= kSeriesTolerance * std::abs(series.value) &&
                                 std::abs(term.derivative) <= kSeriesTolerance * std::abs(series.derivative);
      if (has_terminated || has_converged) {
        return largest_term < kMaxCancellation * std::max(1.0, std::abs(series.value)) ? series : Dual(kNaN, kNaN);
      }
    }
    return {kNaN, kNaN};
  }

  std::size_t numerator_count_;
};

}  // namespace

Real hypergeometric_pfq(std::size_t numerator_count, std::span<const Real> operands) {
  return graph::call_routine(std::make_shared<HypergeometricSeries>(numerator_count), operands)[0];
}

Real hypergeometric_2f1(Real a, Real b, Real c, Real z) {
  // Pfaff's transformation maps a negative z into [0, 1). It is symmetric in a and b, so it keeps a negative one,
  // which may end the series, and otherwise replaces the smaller, which keeps the terms positive where possible.
  const Real is_negative = z < 0;
  const Real keeps_a = select(min(a, b) < 0, a < b, a >= b);
  const Real kept = select(keeps_a, a, b);
  const Real replaced = select(keeps_a, b, a);
  const Real negative_z = select(is_negative, z, 0);
  const std::array operands{kept, select(is_negative, c - replaced, replaced), c,
                            select(is_negative, negative_z / (negative_z - 1), z)};
  return exp(-kept * log1m(negative_z)) * hypergeometric_pfq(2, operands);
}

}  // namespace lockstep::math
