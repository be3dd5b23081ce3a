// An axis: its range, and ticks whose labels are short at any offset and scale.
#pragma once

#include <span>
#include <string>
#include <vector>

namespace lockstep::report {

struct Axis {
  std::string label;
  double low = 0;
  double high = 1;
  /// Whether the values are logarithms to base 10. The ticks then show the powers.
  bool is_logarithmic = false;

  /// Covers the finite `values`, with a margin of the fraction `margin` of their range at each end.
  static Axis make_enclosing(std::string label, std::span<const double> values, double margin = 0.05);
};

struct Ticks {
  std::vector<double> values;
  std::vector<std::string> labels;
  /// The axis's label, with the offset and the power of ten that the tick labels omit.
  std::string title;
};

/// At most `max_count` ticks, and none if the range of `axis` is not finite and positive.
Ticks select_ticks(const Axis& axis, int max_count);

}  // namespace lockstep::report
