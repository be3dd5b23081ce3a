// Centring and lagged products in vector registers.
#include "diagnostics/lags.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "diagnostics/lags_simd.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace lockstep::diagnostics::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;
using Doubles = hn::CappedTag<double, 8>;

HWY_INLINE double sum_lanes(hn::Vec<Doubles> parts) { return hn::GetLane(hn::SumOfLanes(Doubles(), parts)); }

void centre_each_series(PaddedSeries& series, double* means, double* sums_of_squares) {
  const Doubles d;
  const std::size_t length = series.length;
  for (std::size_t s = 0; s < series.count; ++s) {
    double* x = series[s];
    auto sum = hn::Zero(d);
    for (std::size_t t = 0; t < length; t += hn::Lanes(d)) sum = hn::Add(sum, hn::LoadU(d, x + t));
    means[s] = sum_lanes(sum) / static_cast<double>(length);

    const auto mean = hn::Set(d, means[s]);
    auto square = hn::Zero(d);
    for (std::size_t t = 0; t < length; t += hn::Lanes(d)) {
      auto deviation = hn::Sub(hn::LoadU(d, x + t), mean);
      if (t + hn::Lanes(d) > length) deviation = hn::IfThenElseZero(hn::FirstN(d, length - t), deviation);
      hn::StoreU(deviation, d, x + t);
      square = hn::MulAdd(deviation, deviation, square);
    }
    sums_of_squares[s] = sum_lanes(square);
  }
}

void sum_series_lags(const PaddedSeries& series, std::size_t first_lag, double* sums) {
  static_assert(kLagsPerPass == 8);
  const Doubles d;
  auto s0 = hn::Zero(d), s1 = s0, s2 = s0, s3 = s0, s4 = s0, s5 = s0, s6 = s0, s7 = s0;
  for (std::size_t s = 0; s < series.count; ++s) {
    const double* x = series[s];
    for (std::size_t t = 0; t + first_lag < series.length; t += hn::Lanes(d)) {
      const auto current = hn::LoadU(d, x + t);
      const double* lagged = x + t + first_lag;
      s0 = hn::MulAdd(current, hn::LoadU(d, lagged), s0);
      s1 = hn::MulAdd(current, hn::LoadU(d, lagged + 1), s1);
      s2 = hn::MulAdd(current, hn::LoadU(d, lagged + 2), s2);
      s3 = hn::MulAdd(current, hn::LoadU(d, lagged + 3), s3);
      s4 = hn::MulAdd(current, hn::LoadU(d, lagged + 4), s4);
      s5 = hn::MulAdd(current, hn::LoadU(d, lagged + 5), s5);
      s6 = hn::MulAdd(current, hn::LoadU(d, lagged + 6), s6);
      s7 = hn::MulAdd(current, hn::LoadU(d, lagged + 7), s7);
    }
  }
  sums[0] = sum_lanes(s0), sums[1] = sum_lanes(s1), sums[2] = sum_lanes(s2), sums[3] = sum_lanes(s3);
  sums[4] = sum_lanes(s4), sums[5] = sum_lanes(s5), sums[6] = sum_lanes(s6), sums[7] = sum_lanes(s7);
}

}  // namespace lockstep::diagnostics::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace lockstep::diagnostics {

HWY_EXPORT(centre_each_series);
HWY_EXPORT(sum_series_lags);

void centre_series(PaddedSeries& series, double* means, double* sums_of_squares) {
  HWY_DYNAMIC_DISPATCH(centre_each_series)(series, means, sums_of_squares);
}

void sum_lags(const PaddedSeries& series, std::size_t first_lag, double* sums) {
  HWY_DYNAMIC_DISPATCH(sum_series_lags)(series, first_lag, sums);
}

}  // namespace lockstep::diagnostics
#endif
