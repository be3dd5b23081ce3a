// Tests whether the system can start a number of threads.
#pragma once

#include <cstddef>

#include "lockstep/error.hpp"

namespace lockstep::parallel {

/// The system refused to start a thread.
class ThreadCreationError : public Error {
 public:
  /// `started_count` of `requested_count` threads were running when pthread_create returned `error_number`.
  ThreadCreationError(std::size_t requested_count, std::size_t started_count, int error_number);
};

/// Throws ThreadCreationError unless the process can go from `running_count` threads to `thread_count`, each with a
/// stack of `stack_size` bytes. The threads that it starts have ended when it returns.
void probe_thread_creation(std::size_t running_count, std::size_t thread_count, std::size_t stack_size);

}  // namespace lockstep::parallel
