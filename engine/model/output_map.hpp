// Turns a traced computation with several outputs into a Map: compiled if it is traceable, and otherwise interpreted.
#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "model/trace.hpp"
#include "target/map.hpp"

namespace lockstep::model {

/// The map is compiled on first use. `trace` must be symbolic.
std::unique_ptr<target::Map> make_compiled_map(Trace trace, std::vector<Real> outputs);

using OutputFunction = std::function<std::vector<Real>(Inputs)>;

/// Compiles `outputs` if `trace` is symbolic. Otherwise the map calls `compute` on plain numbers at each point, and
/// fills the outputs that it omits with NaN.
std::unique_ptr<target::Map> make_map(Trace trace, std::vector<Real> outputs, OutputFunction compute);

/// Evaluates `map`, which must not be random, at one point.
std::vector<double> apply_map(const target::Map& map, std::span<const double> point);

/// The counted work of interpreting the computation of `trace` at one point, in the units of target::Traits.
double estimate_interpretation_cost(const Trace& trace);

}  // namespace lockstep::model
