// Arithmetic on single Lanes, inline. Work that grows with the dimension belongs in arrays.hpp, which is faster.
#pragma once

#include <bit>
#include <cmath>
#include <cstddef>
#include <functional>

#include "simd/lanes.hpp"

namespace lockstep::simd {

inline double get_lane_value(double value, std::size_t /*lane*/) { return value; }
inline double get_lane_value(const Lanes& values, std::size_t lane) { return values[lane]; }

/// Applies a function in each lane. An argument is Lanes, or one double for all lanes.
template <class Function, class... Arguments>
inline Lanes map(Function function, const Arguments&... arguments) {
  Lanes result;
#pragma GCC unroll 16
  for (std::size_t lane = 0; lane < kLanes; ++lane) result[lane] = function(get_lane_value(arguments, lane)...);
  return result;
}

/// The lanes in which a predicate holds.
template <class Predicate, class... Arguments>
inline Mask make_mask(Predicate predicate, const Arguments&... arguments) {
  Mask mask = 0;
#pragma GCC unroll 16
  for (std::size_t lane = 0; lane < kLanes; ++lane) mask |= Mask{predicate(get_lane_value(arguments, lane)...)} << lane;
  return mask;
}

/// Calls `visit(lane)` for the lanes of a mask, in order.
template <class Visit>
inline void for_each_lane(Mask lanes, Visit visit) {
  for (; lanes != 0; lanes &= lanes - 1) visit(static_cast<std::size_t>(std::countr_zero(lanes)));
}

inline bool has_lane(Mask mask, std::size_t lane) { return ((mask >> lane) & 1U) != 0; }
inline Mask get_first_lanes_mask(std::size_t count) { return count >= kLanes ? kAllLanes : (Mask{1} << count) - 1; }
inline Mask get_finite_mask(const Lanes& x) {
  return make_mask([](double value) { return std::isfinite(value); }, x);
}

inline Lanes operator+(const Lanes& a, const Lanes& b) { return map(std::plus<>(), a, b); }
inline Lanes operator+(const Lanes& a, double b) { return map(std::plus<>(), a, b); }
inline Lanes operator-(const Lanes& a, const Lanes& b) { return map(std::minus<>(), a, b); }
inline Lanes operator-(const Lanes& a, double b) { return map(std::minus<>(), a, b); }
inline Lanes operator*(const Lanes& a, const Lanes& b) { return map(std::multiplies<>(), a, b); }
inline Lanes operator*(double a, const Lanes& b) { return map(std::multiplies<>(), a, b); }
inline Lanes operator/(const Lanes& a, const Lanes& b) { return map(std::divides<>(), a, b); }
inline Lanes& operator+=(Lanes& a, const Lanes& b) { return a = a + b; }

/// Returns `b` in the lanes where `a` is NaN.
template <class B>
inline Lanes max(const Lanes& a, const B& b) {
  return map([](double x, double y) { return x > y ? x : y; }, a, b);
}
template <class B>
inline Lanes min(const Lanes& a, const B& b) {
  return map([](double x, double y) { return x < y ? x : y; }, a, b);
}
inline Lanes abs(const Lanes& a) {
  return map([](double x) { return std::abs(x); }, a);
}
inline Lanes sqrt(const Lanes& a) {
  return map([](double x) { return std::sqrt(x); }, a);
}

/// Adds the lanes in order.
inline double sum(const Lanes& a) {
  double total = 0;
  for (const double value : a) total += value;
  return total;
}

}  // namespace lockstep::simd
