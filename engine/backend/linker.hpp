// Loading an object file into this process.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "backend/executable_memory.hpp"

namespace lockstep::backend {

struct LinkedObject {
  ExecutableMemory memory;
  /// The address of each requested symbol.
  std::vector<void*> addresses;
};

/// Places all sections of `object_file` in one mapping, so that the 32-bit offsets of the small code model always reach
/// from the code to its constants. `object_file` must have no writable data. Throws Error on failure.
LinkedObject link_object(std::string_view object_file, std::span<const std::string> symbol_names);

/// Makes a failed allocation inside LLVM throw std::bad_alloc. By default it aborts the process. Call it once.
void install_llvm_allocation_handler();

}  // namespace lockstep::backend
