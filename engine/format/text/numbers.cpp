// Numbers as text, rounded to their errors.
#include "format/text/numbers.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>

namespace lockstep::format {
namespace {

int get_decimal_exponent(double value) { return static_cast<int>(std::floor(std::log10(std::abs(value)))); }

}  // namespace

std::string round_to_error(double value, double error, int digit_count) {
  using Limits = std::numeric_limits<double>;
  // An error from this fraction of a power of ten upwards rounds to that power: 0.096 is written as 0.1.
  constexpr double kRoundUpFraction = 0.95;
  // Outside these exponents, scientific notation is shorter than the leading or trailing zeros.
  constexpr int kMinFixedExponent = -5;
  constexpr int kMaxFixedExponent = 4;

  if (std::isnan(value)) return "-";
  // Adding 0.0 removes the sign of a negative zero.
  if (!std::isfinite(value) || !std::isfinite(error) || error <= 0) {
    return fmt::format("{:.{}g}", value + 0.0, digit_count);
  }
  const int error_exponent = get_decimal_exponent(std::min(error / kRoundUpFraction, Limits::max()));
  const int first_exponent = value == 0 ? error_exponent : std::max(get_decimal_exponent(value), error_exponent);
  const int last_exponent = std::max(error_exponent, first_exponent - (Limits::max_digits10 - 1));
  const double unit = std::pow(10.0, last_exponent);
  const double quantised = std::round(value / unit) * unit + 0.0;
  const double rounded =
      first_exponent - last_exponent < Limits::digits10 && std::isfinite(quantised) ? quantised : value;
  if (first_exponent >= kMinFixedExponent && last_exponent <= kMaxFixedExponent) {
    return fmt::format("{:.{}f}", rounded, std::max(0, -last_exponent));
  }
  if (rounded == 0) return "0";
  return fmt::format("{:.{}e}", rounded, std::max(0, get_decimal_exponent(rounded) - last_exponent));
}

std::string format_estimate(const Estimate& estimate) {
  const std::string value = round_to_error(estimate.value, estimate.error);
  return estimate.error > 0 ? value + " ± " + round_to_error(estimate.error, estimate.error) : value;
}

std::string format_count(double count) {
  if (!std::isfinite(count)) return "-";
  std::string text = fmt::format("{:.0f}", std::floor(count));
  for (std::size_t end = text.size(); end > 3; end -= 3) text.insert(end - 3, ",");
  return text;
}

}  // namespace lockstep::format
