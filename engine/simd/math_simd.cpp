// exp and log over the whole range of doubles. Highway's own functions are valid on only part of it.
#include "simd/math.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "simd/math_simd.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "simd/math-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace lockstep::simd::HWY_NAMESPACE {

void compute_exp(const Lanes* in, Lanes* out, std::size_t count) {
  for (std::size_t i = 0; i < count; ++i) {
    for (std::size_t lane = 0; lane < kLanes; lane += kWidth) store(exp(load(in[i], lane)), out[i], lane);
  }
}

void compute_log(const Lanes* in, Lanes* out, std::size_t count) {
  for (std::size_t i = 0; i < count; ++i) {
    for (std::size_t lane = 0; lane < kLanes; lane += kWidth) store(log(load(in[i], lane)), out[i], lane);
  }
}

}  // namespace lockstep::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace lockstep::simd {

HWY_EXPORT(compute_exp);
HWY_EXPORT(compute_log);

void exp(const Lanes* in, Lanes* out, std::size_t count) { HWY_DYNAMIC_DISPATCH(compute_exp)(in, out, count); }
void log(const Lanes* in, Lanes* out, std::size_t count) { HWY_DYNAMIC_DISPATCH(compute_log)(in, out, count); }

}  // namespace lockstep::simd
#endif
