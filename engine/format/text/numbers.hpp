// Numbers as text, rounded to their errors.
#pragma once

#include <string>

#include "lockstep/summary.hpp"

namespace lockstep::format {

/// `value` to the first significant digit of `error`, or to `digit_count` significant digits if `error` is zero or
/// undefined. NaN becomes "-".
std::string round_to_error(double value, double error, int digit_count = 6);
/// "1.23 ± 0.04"
std::string format_estimate(const Estimate& estimate);
/// "12,345": the integer part of `count`, with thousands separators.
std::string format_count(double count);

}  // namespace lockstep::format
