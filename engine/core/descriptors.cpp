// Protection of the standard file descriptors.
#include "core/descriptors.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>

#include "lockstep/error.hpp"

namespace lockstep::core {

void reserve_standard_descriptors() {
  // open(2) returns the lowest free descriptor.
  int descriptor = 0;
  do {
    descriptor = ::open("/", O_PATH | O_CLOEXEC);
    if (descriptor < 0) throw Error(fmt::format("cannot allocate a file descriptor: {}", std::strerror(errno)));
  } while (descriptor <= STDERR_FILENO);
  ::close(descriptor);
}

}  // namespace lockstep::core
