// The interface through which diagnostics and analyses read draws, from memory or from a file.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

namespace lockstep {

/// One scalar of a draw.
struct Element {
  enum class Role : std::uint8_t {
    kParameter,   ///< must converge
    kDerived,     ///< diagnosed, but does not affect the verdict
    kLogDensity,  ///< `lp`: used to compare the chains, and not shown
  };
  /// Indexed from 1, as in Stan: `c[1]`, `L[2,1]`.
  std::string name;
  Role role = Role::kParameter;
};

/// Consecutive elements over consecutive draws, for all chains.
struct DrawRange {
  std::size_t first_element = 0;
  std::size_t elements = 1;
  std::size_t first_draw = 0;
  std::size_t draws = 0;
};

class Draws {
 public:
  virtual ~Draws() = default;

  virtual std::size_t chains() const = 0;
  /// The number of draws in each chain.
  virtual std::size_t draws() const = 0;
  virtual const std::vector<Element>& elements() const = 0;
  /// Fills `out[element][chain][draw]`. A range may span variables. It is safe to call concurrently.
  virtual void read(const DrawRange& range, double* out) const = 0;
};

/// Statistics of a chain's steps after warm-up, including the steps that thinning discards.
struct ChainStatistics {
  std::uint64_t step_count = 0;
  /// The mean acceptance probability, or the fraction of accepted steps.
  double acceptance_rate = 0;
  std::uint64_t longest_rejection_run = 0;
  std::uint64_t divergence_count = 0;
};

}  // namespace lockstep
