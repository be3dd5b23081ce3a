// Stops a run when compiled generated quantities reach a fatal error.
#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <vector>

#include "model/output_map.hpp"

namespace lockstep::model {

/// Wraps `map`, whose last output is TraceResult::fatal_error_number, into a map without that output which throws
/// FatalError. `interpret` runs the definition on plain numbers, so that the message has the values of the draw. If it
/// does not fail, because a branch shifts its random variates, the message is taken from `messages`.
std::unique_ptr<target::Map> make_fatal_error_map(std::unique_ptr<target::Map> map, std::size_t input_count,
                                                  std::vector<std::string> messages, OutputFunction interpret);

}  // namespace lockstep::model
