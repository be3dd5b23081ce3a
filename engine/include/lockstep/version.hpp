// The version of Lockstep, and the instruction set that it uses.
#pragma once

#include <string>

namespace lockstep {

/// The release, such as "0.1.0".
std::string get_version();
/// The name of the vector instruction set that models are compiled to on this processor.
std::string get_instruction_set();

}  // namespace lockstep
