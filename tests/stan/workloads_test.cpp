// The compiled gradient of each benchmark workload against finite differences of its density.
#include <cmath>
#include <random>

#include "stan/support.hpp"

namespace lockstep::stan {
namespace {

TEST(Workloads, GradientsEqualFiniteDifferences) {
  constexpr double kStep = 1e-5;
  const std::filesystem::path directory = LOCKSTEP_SOURCE_DIR "/bench/workloads";
  std::mt19937 rng(1);
  for (const std::string name :
       {"polynomial", "polynomial_10k", "spectrum", "logistic", "schools", "multilevel", "garch", "mixture"}) {
    const StanProgram program = StanProgram::read(directory / (name.substr(0, name.find('_')) + ".stan"));
    const Model model = program.model(Data::read(directory / (name + ".json")));
    const auto evaluator = model.get_core().get_target().make_evaluator();
    simd::LaneVector position(model.dimension());
    for (simd::Lanes& lanes : position) {
      for (double& x : lanes) x = std::uniform_real_distribution(-1.0, 1.0)(rng);
    }
    simd::Lanes centre;
    simd::LaneVector gradient(position.size());
    evaluator->evaluate(position.data(), &centre, gradient.data(), simd::kAllLanes);
    for (std::size_t i = 0; i < position.size(); ++i) {
      std::array<simd::Lanes, 2> sides;
      for (std::size_t side = 0; side < 2; ++side) {
        simd::LaneVector perturbed = position;
        for (double& x : perturbed[i]) x += side == 0 ? -kStep : kStep;
        evaluator->evaluate(perturbed.data(), &sides[side], nullptr, simd::kAllLanes);
      }
      for (std::size_t lane = 0; lane < simd::kLanes; ++lane) {
        const double rounding = 1e-14 * std::abs(centre[lane]) / kStep;
        ASSERT_NEAR(gradient[i][lane], (sides[1][lane] - sides[0][lane]) / (2 * kStep),
                    1e-6 * (1 + std::abs(gradient[i][lane])) + rounding)
            << name << ", coordinate " << i;
      }
    }
  }
}

}  // namespace
}  // namespace lockstep::stan
