// Calibrates a black box, here an epidemic integrated by Runge-Kutta, to daily counts of the infected.
#include <array>
#include <cmath>
#include <iostream>
#include <lockstep/lockstep.hpp>
#include <vector>

/// It keeps state between calls, as real simulators do, so no two threads may share one.
class Epidemic {
 public:
  /// The number infected on each day, in a population of 1,000.
  const std::vector<double>& run(double contact, double recovery, double seeded, std::size_t days) {
    using State = std::array<double, 2>;  // susceptible, infected
    const auto derivative = [&](State s) {
      const double infections = contact * s[0] * s[1] / 1000;
      return State{-infections, infections - recovery * s[1]};
    };
    const auto advance = [](State s, State rate, double h) { return State{s[0] + h * rate[0], s[1] + h * rate[1]}; };
    constexpr int kStepsPerDay = 8;
    constexpr double kStep = 1.0 / kStepsPerDay;
    State s{1000 - seeded, seeded};
    infected_.clear();
    while (infected_.size() < days) {
      for (int step = 0; step < kStepsPerDay; ++step) {
        const State k1 = derivative(s);
        const State k2 = derivative(advance(s, k1, kStep / 2));
        const State k3 = derivative(advance(s, k2, kStep / 2));
        const State k4 = derivative(advance(s, k3, kStep));
        for (const int i : {0, 1}) s[i] += kStep / 6 * (k1[i] + 2 * k2[i] + 2 * k3[i] + k4[i]);
      }
      infected_.push_back(s[1]);
    }
    return infected_;
  }

 private:
  std::vector<double> infected_;
};

// Synthetic counts that resemble a contact rate of 1.5, a recovery rate of 0.5 and 2 first cases.
constexpr std::array kCounts{6, 13, 41, 88, 171, 283, 295, 270, 224, 153, 118, 71, 55, 33};

int main() {
  using namespace lockstep;
  const auto prior = [](Builder& model) {
    const Real contact = model.parameter("contact", positive());
    const Real recovery = model.parameter("recovery", positive());
    model.prior(contact, lognormal(0, 1));
    model.prior(recovery, lognormal(-1, 1));
    model.prior(model.parameter("seeded", between(0, 100)), exponential(0.2));
    model.derived("reproduction_number", contact / recovery);
  };
  // Captured by value, so each thread gets its own simulator.
  const auto log_likelihood = [epidemic = Epidemic()](std::span<const double> x) mutable {
    const std::vector<double>& expected = epidemic.run(x[0], x[1], x[2], kCounts.size());
    double total = 0;
    for (std::size_t day = 0; day < kCounts.size(); ++day)
      total += kCounts[day] * std::log(expected[day]) - expected[day];
    return total;
  };

  SampleOptions options;
  options.ess = 2000;
  const Result result = sample(callback_model(prior, on_point(log_likelihood)), options);
  std::cout << to_table(result.summary);
  for (const std::string& warning : result.summary.warnings) std::cerr << warning << '\n';
  return result.summary.converged ? 0 : 3;
}
