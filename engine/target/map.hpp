// A function from one block of points to another.
#pragma once

#include <cstddef>
#include <memory>

#include "simd/lanes.hpp"

namespace lockstep::target {

/// Evaluates one Map. It holds scratch memory, so one thread uses it at a time.
class Mapper {
 public:
  virtual ~Mapper() = default;
  /// `seeds` determines the random variates: the bits of each lane's double are hashed, so a uniform variate suffices.
  /// It may be null for a deterministic map. Where a check fails, the generated quantities of that lane are NaN.
  virtual void evaluate(const simd::Lanes* inputs, const simd::Lanes* seeds, simd::Lanes* outputs) = 0;
};

class Map {
 public:
  virtual ~Map() = default;
  virtual std::size_t get_output_count() const = 0;
  virtual bool is_random() const = 0;
  /// The counted work of one evaluation for one chain, in the units of Traits.
  virtual double get_cost() const = 0;
  /// Safe to call from any thread. The map must outlive its mappers.
  virtual std::unique_ptr<Mapper> make_mapper() const = 0;
};

}  // namespace lockstep::target
