// The release, and the instruction set in use.
#include "lockstep/version.hpp"

#include "backend/kernel.hpp"

namespace lockstep {

std::string get_version() { return LOCKSTEP_VERSION; }
std::string get_instruction_set() { return backend::get_instruction_set_name(); }

}  // namespace lockstep
