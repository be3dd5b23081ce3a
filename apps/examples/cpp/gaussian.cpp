// Samples a standard normal by a uniform random walk, with a step size that is too small, near optimal and too large.
#include <cstdio>
#include <lockstep/lockstep.hpp>

int main() {
  using namespace lockstep;
  const Model model = callback_model({{"x"}}, on_point([](std::span<const double> x) { return -0.5 * x[0] * x[0]; }));

  std::puts("  step  acceptance     mean      sd  effective draws");
  for (const double step : {0.1, 1.0, 10.0}) {
    SampleOptions options;
    options.sampler.proposal = ProposalKind::uniform;
    options.sampler.beta = step;
    options.sampler.thin = 1;
    options.draws = 20'000;
    const Summary summary = sample(model, options).summary;
    const ElementSummary& x = summary["x"];
    std::printf("%6.1f  %10.3f  %7.3f  %6.3f  %15.0f\n", step, summary.run.acceptance, x.mean, x.sd, x.ess_bulk);
  }
}
