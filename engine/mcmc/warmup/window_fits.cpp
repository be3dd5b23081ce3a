// Prepares a window's draws and gradients for the fits of adaptation/.
#include "mcmc/warmup/window_fits.hpp"

#include <algorithm>
#include <utility>

#include "mcmc/adaptation/metric_fit.hpp"

namespace lockstep::mcmc {
namespace {

/// `draws` are the window's positions, or their offsets from their modes.
optimise::Metric fit_metric_to_window(const WarmupContext& context, const SampleMatrix& draws,
                                      const simd::LaneVector& weights, const optimise::Metric& previous) {
  // A fit may take this multiple of the work of the window.
  constexpr double kWorkBudgetFactor = 4;
  const Window& window = context.ensemble.window;
  CentredSample centred(draws, weights);
  const double weight_fraction = centred.total_weight / draws.get_point_count();
  if (!context.tuning.get_local_adapter().can_fit_metric_to_gradients(window))
    return fit_metric_to_draws(centred, weight_fraction * context.statistics.effective_draw_count, previous);

  const double moved_fraction = std::min(1.0, window.get_rates().acceptance * static_cast<double>(window.stride));
  const FisherFitInputs inputs{.distinct_draw_count = weight_fraction * moved_fraction * draws.get_point_count(),
                               .gradient_work = context.get_target().get_traits().gradient_cost,
                               .work_budget = kWorkBudgetFactor * window.statistics.work * simd::kLanes};
  return fit_metric_to_gradients(std::move(centred), CentredSample(window.gradients, weights), inputs, previous);
}

}  // namespace

void refit_metric(WarmupContext& context) {
  // Gradients have heavier tails than draws, and their large values carry information on the stiff directions.
  constexpr double kGradientOutlierDistance = 8;
  const Window& window = context.ensemble.window;
  Tuning& tuning = context.tuning;
  SampleMatrix offsets_from_modes;
  if (tuning.mode_jump.is_multimodal()) {
    offsets_from_modes = tuning.mode_jump.refit_modes(
        window.positions, [&](const simd::LaneVector& weights, const optimise::Metric& previous) {
          return fit_metric_to_window(context, window.positions, weights, previous);
        });
  }
  const SampleMatrix& draws = offsets_from_modes.values.empty() ? window.positions : offsets_from_modes;
  simd::LaneVector weights(draws.get_frame_count(), simd::broadcast(1));
  downweight_outliers(draws, kOutlierDistance, weights);
  if (window.has_gradients()) downweight_outliers(window.gradients, kGradientOutlierDistance, weights);
  tuning.metric = fit_metric_to_window(context, draws, weights, tuning.metric);
  tuning.get_local_adapter().adapt_to_metric(tuning.metric, draws, weights, window.get_rates());
}

Mixture approximate_posterior(const WarmupContext& context) {
  // The tails are somewhat heavier than a normal's. A fit of the mixture optimises them later.
  constexpr double kDegreesOfFreedom = 16;
  if (context.tuning.mode_jump.is_multimodal()) return context.tuning.mode_jump.get_modes();
  const Window& window = context.ensemble.window;
  SampleMatrix points{context.get_dimension(), window.positions.values};
  if (window.get_record_count() == 0) {
    for (const Block& block : context.ensemble.blocks) points.append_frame(block.position.data());
  }
  simd::LaneVector weights(points.get_frame_count(), simd::broadcast(1));
  downweight_outliers(points, kOutlierDistance, weights);
  MixtureComponent component{1, CentredSample(points, weights).mean, context.tuning.metric};
  if (window.has_gradients() && simd::sum(window.statistics.out_of_support_count) == 0) {
    // The gradient has expectation 0. For a normal, Σ times its sample mean cancels the error of the draws' mean.
    const simd::LaneVector mean_gradient = simd::broadcast(CentredSample(window.gradients, weights).mean);
    simd::LaneVector correction(mean_gradient.size());
    component.scale.covariance.apply(mean_gradient.data(), correction.data());
    for (std::size_t i = 0; i < correction.size(); ++i) component.mean[i] += correction[i][0];
  }
  Mixture mixture{.components = {std::move(component)}, .degrees_of_freedom = kDegreesOfFreedom};
  mixture.normalise();
  return mixture;
}

}  // namespace lockstep::mcmc
