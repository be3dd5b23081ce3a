// Hand-written AVX2 likelihoods of the workloads, 16 chains in lanes: the reference for the speed of generated kernels.
#include <benchmark/benchmark.h>
#include <immintrin.h>

#include <algorithm>
#include <random>
#include <vector>

#include "per_chain.hpp"

using V = __m256d;
extern "C" V _ZGVdN4v_exp(V), _ZGVdN4v_log(V);

namespace {

constexpr int kVectorCount = 4;
#define FOR_EACH_VECTOR _Pragma("GCC unroll 4") for (int u = 0; u < kVectorCount; ++u)

V splat(double x) { return _mm256_set1_pd(x); }
V compute_exp(V x) { return _ZGVdN4v_exp(x); }
V compute_log(V x) { return _ZGVdN4v_log(x); }
V compute_abs(V x) { return _mm256_andnot_pd(splat(-0.0), x); }

// The data: a predictor, the observations, and a row-major design matrix.
std::vector<double> x, y, design;
// The parameters, and the results.
V parameters[32][kVectorCount], gradient[32][kVectorCount], log_density[kVectorCount];

[[gnu::noinline]] void evaluate_polynomial(int row_count) {
  V sum[kVectorCount]{};
  for (int i = 0; i < row_count; ++i) FOR_EACH_VECTOR {
      V r =
          (((parameters[4][u] * x[i] + parameters[3][u]) * x[i] + parameters[2][u]) * x[i] + parameters[1][u]) * x[i] +
          parameters[0][u] - y[i];
      sum[u] += r * r;
    }
  FOR_EACH_VECTOR log_density[u] = -0.5 * sum[u] * compute_exp(-parameters[5][u]) - 0.5 * row_count * parameters[5][u];
}

[[gnu::noinline]] void evaluate_spectrum(int row_count) {
  V sum[kVectorCount]{};
  for (int i = 0; i < row_count; ++i) FOR_EACH_VECTOR {
      V z = (x[i] - parameters[1][u]) * parameters[2][u];
      V rate = parameters[0][u] * compute_exp(-0.5 * z * z) + parameters[3][u] * compute_exp(-x[i] * parameters[4][u]);
      sum[u] += y[i] * compute_log(rate) - rate;
    }
  FOR_EACH_VECTOR log_density[u] = sum[u];
}

template <bool kGradient>
[[gnu::noinline]] void evaluate_logistic(int row_count) {
  constexpr int kColumnCount = 25, kTileRowCount = 40;
  V sum[kVectorCount]{}, eta[kTileRowCount][kVectorCount];
  for (int first = 0; first < row_count; first += kTileRowCount) {
    const double* block = &design[static_cast<std::size_t>(first) * kColumnCount];
    for (int i = 0; i < kTileRowCount; i += 2) {
      V a[kVectorCount]{}, b[kVectorCount]{};
      for (int k = 0; k < kColumnCount; ++k) FOR_EACH_VECTOR {
          a[u] += parameters[k][u] * block[i * kColumnCount + k];
          b[u] += parameters[k][u] * block[(i + 1) * kColumnCount + k];
        }
      FOR_EACH_VECTOR eta[i][u] = a[u], eta[i + 1][u] = b[u];
    }
    V product[kVectorCount];
    FOR_EACH_VECTOR product[u] = splat(1);
    for (int i = 0; i < kTileRowCount; ++i) FOR_EACH_VECTOR {
        V e = compute_exp(-compute_abs(eta[i][u]));
        sum[u] += y[first + i] * eta[i][u] - _mm256_max_pd(eta[i][u], splat(0));
        product[u] *= 1 + e;
        if (kGradient) eta[i][u] = y[first + i] - (eta[i][u] > 0 ? splat(1) : e) / (1 + e);
      }
    FOR_EACH_VECTOR sum[u] -= compute_log(product[u]);
    if (kGradient)
      for (int k = 0; k < kColumnCount; k += 2) {
        V a[kVectorCount]{}, b[kVectorCount]{};
        for (int i = 0; i < kTileRowCount; ++i) FOR_EACH_VECTOR {
            a[u] += eta[i][u] * block[i * kColumnCount + k];
            b[u] += eta[i][u] * block[i * kColumnCount + k + 1];
          }
        FOR_EACH_VECTOR gradient[k][u] += a[u], gradient[k + 1][u] += b[u];
      }
  }
  FOR_EACH_VECTOR log_density[u] = sum[u];
}

[[gnu::noinline]] void evaluate_garch(int row_count) {
  V sum[kVectorCount]{}, v[kVectorCount], r2[kVectorCount]{};
  FOR_EACH_VECTOR v[u] = splat(1);
  for (int first = 0; first < row_count; first += 8) {
    V product[kVectorCount];
    FOR_EACH_VECTOR product[u] = splat(1);
    for (int i = first; i < first + 8; ++i) FOR_EACH_VECTOR {
        v[u] = parameters[1][u] + parameters[2][u] * r2[u] + parameters[3][u] * v[u];
        r2[u] = (y[i] - parameters[0][u]) * (y[i] - parameters[0][u]);
        sum[u] += r2[u] / v[u];
        product[u] *= v[u];
      }
    FOR_EACH_VECTOR sum[u] += compute_log(product[u]);
  }
  FOR_EACH_VECTOR log_density[u] = -0.5 * sum[u];
}

[[gnu::noinline]] void evaluate_mixture(int row_count) {
  V sum[kVectorCount]{};
  for (int first = 0; first < row_count; first += 40) {
    V product[kVectorCount];
    FOR_EACH_VECTOR product[u] = splat(1);
    for (int i = first; i < first + 40; ++i) FOR_EACH_VECTOR {
        V za = (y[i] - parameters[0][u]) * parameters[1][u], zb = (y[i] - parameters[2][u]) * parameters[3][u];
        V a = parameters[4][u] - za * za, b = parameters[5][u] - zb * zb;
        sum[u] += _mm256_max_pd(a, b);
        product[u] *= 1 + compute_exp(-compute_abs(a - b));
      }
    FOR_EACH_VECTOR sum[u] += compute_log(product[u]);
  }
  FOR_EACH_VECTOR log_density[u] = sum[u];
}

void hand_written(benchmark::State& state, void (*kernel)(int), int row_count) {
  std::mt19937 rng(1);
  std::uniform_real_distribution<double> uniform(0.1, 0.4);
  x.resize(10'000), y.resize(10'000), design.resize(25'001);
  for (auto* column : {&x, &y, &design}) std::ranges::generate(*column, [&] { return uniform(rng); });
  for (auto& parameter : parameters)
    FOR_EACH_VECTOR parameter[u] = V{uniform(rng), uniform(rng), uniform(rng), uniform(rng)};
  for ([[maybe_unused]] auto _ : state) {
    kernel(row_count);
    benchmark::DoNotOptimize(log_density);
    benchmark::DoNotOptimize(gradient);
  }
  lockstep::bench::report_per_chain(state);
}

BENCHMARK_CAPTURE(hand_written, polynomial, evaluate_polynomial, 30);
BENCHMARK_CAPTURE(hand_written, polynomial_10k, evaluate_polynomial, 10'000);
BENCHMARK_CAPTURE(hand_written, spectrum, evaluate_spectrum, 200);
BENCHMARK_CAPTURE(hand_written, logistic, evaluate_logistic<false>, 1000);
BENCHMARK_CAPTURE(hand_written, logistic_gradient, evaluate_logistic<true>, 1000);
BENCHMARK_CAPTURE(hand_written, garch, evaluate_garch, 1000);
BENCHMARK_CAPTURE(hand_written, mixture, evaluate_mixture, 1000);

}  // namespace
