// The lagged products of slowly mixing chains, as the inverse transform of the summed power spectra.
#include <algorithm>
#include <bit>
#include <complex>
#include <unsupported/Eigen/FFT>

#include "core/cancellation.hpp"
#include "diagnostics/lags.hpp"

namespace lockstep::diagnostics {

std::vector<double> sum_all_lags(const PaddedSeries& series) {
  const std::size_t size = std::bit_ceil(2 * series.length);
  Eigen::FFT<double> fft;
  fft.SetFlag(Eigen::FFT<double>::HalfSpectrum);
  std::vector<double> signal(size);
  std::vector<std::complex<double>> spectrum(size / 2 + 1);
  std::vector<std::complex<double>> power(spectrum.size());
  for (std::size_t s = 0; s < series.count; ++s) {
    core::check_cancellation();
    std::copy_n(series[s], series.length, signal.begin());
    fft.fwd(spectrum.data(), signal.data(), static_cast<Eigen::Index>(size));
    for (std::size_t k = 0; k < power.size(); ++k) power[k] += (spectrum[k] * std::conj(spectrum[k])).real();
  }
  fft.inv(signal.data(), power.data(), static_cast<Eigen::Index>(size));
  signal.resize(series.length);
  return signal;
}

}  // namespace lockstep::diagnostics
