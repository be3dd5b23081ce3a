// An axis: its range, and ticks whose labels are short at any offset and scale.
#include "format/report/axis.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "format/text/numbers.hpp"

namespace lockstep::report {
namespace {

int get_decade(double value) { return static_cast<int>(std::floor(std::log10(value) + 1e-9)); }

std::string format_power_of_ten(int exponent) {
  constexpr std::array kDigits{"⁰", "¹", "²", "³", "⁴", "⁵", "⁶", "⁷", "⁸", "⁹"};
  std::string text = exponent < 0 ? "10⁻" : "10";
  for (const char digit : std::to_string(std::abs(exponent))) text += kDigits[digit - '0'];
  return text;
}

std::string use_minus_sign(std::string number) { return number.starts_with('-') ? number.replace(0, 1, "−") : number; }

/// The smallest step of 1, 2 or 5 times a power of ten that gives at most `max_count` ticks.
double select_step(const Axis& axis, int max_count) {
  for (int exponent = get_decade((axis.high - axis.low) / max_count);; ++exponent) {
    for (const double digit : {1, 2, 5}) {
      const double step = digit * std::pow(10.0, exponent);
      if (std::floor(axis.high / step) - std::ceil(axis.low / step) < max_count) return step;
    }
  }
}

std::vector<double> list_multiples(const Axis& axis, double step) {
  std::vector<double> values;
  const double first = std::ceil(axis.low / step);
  for (int i = 0; i <= std::floor(axis.high / step) - first; ++i) values.push_back((first + i) * step);
  return values;
}

}  // namespace

Axis Axis::make_enclosing(std::string label, std::span<const double> values, double margin) {
  // Values and ranges near the limits of a double are excluded, so that no tick overflows or underflows.
  double low = std::numeric_limits<double>::infinity();
  double high = -low;
  for (const double value : values) {
    if (std::abs(value) < 1e300) low = std::min(low, value), high = std::max(high, value);
  }
  if (low > high) return {std::move(label)};
  if (high - low > std::max(1e-14 * std::abs(high), 1e-290)) {
    return {std::move(label), low - margin * (high - low), high + margin * (high - low)};
  }
  const double half_width = std::abs(high) > 1e-280 ? std::abs(high) / 10 : 1;
  return {std::move(label), low - half_width, high + half_width};
}

Ticks select_ticks(const Axis& axis, int max_count) {
  if (const double range = axis.high - axis.low; !std::isnormal(range) || range < 0) return {.title = axis.label};
  if (axis.is_logarithmic) {
    Ticks ticks{list_multiples(axis, std::max(1.0, select_step(axis, max_count))), {}, axis.label};
    for (const double value : ticks.values) {
      const auto exponent = static_cast<int>(std::lround(value));
      ticks.labels.push_back(std::abs(exponent) > 3 ? format_power_of_ten(exponent)
                                                    : fmt::format("{:g}", std::pow(10, exponent)));
    }
    return ticks;
  }
  const double step = select_step(axis, max_count);
  Ticks ticks{list_multiples(axis, step), {}, axis.label};
  double offset = 0;
  if (std::max(std::abs(axis.low), std::abs(axis.high)) > 1e4 * step) {
    const double unit = std::pow(10.0, get_decade(step) + 2);
    offset = std::round(axis.low / unit) * unit;
    ticks.title += (offset > 0 ? " − " : " + ") + format::round_to_error(std::abs(offset), unit * 1.01);
  }
  const int magnitude = get_decade(std::max(std::abs(axis.low - offset), std::abs(axis.high - offset)));
  const int exponent = magnitude > 4 || get_decade(step) < -3 ? magnitude : 0;
  if (exponent != 0) ticks.title += fmt::format(" (× {})", format_power_of_ten(exponent));
  for (const double value : ticks.values) {
    const double scaled = (value - offset) / std::pow(10.0, exponent);
    const bool is_zero = std::abs(value - offset) < step / 2;
    ticks.labels.push_back(
        is_zero ? "0" : use_minus_sign(fmt::format("{:.{}f}", scaled, std::max(0, exponent - get_decade(step)))));
  }
  return ticks;
}

}  // namespace lockstep::report
