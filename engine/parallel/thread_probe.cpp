// Starts threads that do nothing, to find out whether as many workers can be started.
#include "parallel/thread_probe.hpp"

#include <fmt/core.h>
#include <pthread.h>

#include <cstdlib>
#include <cstring>
#include <mutex>
#include <vector>

#include "lockstep/spelling.hpp"

namespace lockstep::parallel {
namespace {

// A thread's first allocation makes glibc reserve address space for a malloc arena, which a later worker inherits.
void* run_probe_thread(void* exit_mutex) {
  void* const volatile allocation = std::malloc(1);
  const std::lock_guard lock(*static_cast<std::mutex*>(exit_mutex));
  std::free(allocation);
  return nullptr;
}

}  // namespace

ThreadCreationError::ThreadCreationError(std::size_t requested_count, std::size_t started_count, int error_number)
    : Error(fmt::format("cannot start {} threads, only {}: {}. Reduce {}, or raise the limit on address space "
                        "(ulimit -v) or on processes (ulimit -u)",
                        requested_count, started_count, std::strerror(error_number), spell_option("threads"))) {}

void probe_thread_creation(std::size_t running_count, std::size_t thread_count, std::size_t stack_size) {
  std::vector<pthread_t> threads;
  threads.reserve(thread_count);
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, stack_size);
  std::mutex exit_mutex;
  int error_number = 0;
  {
    const std::lock_guard lock(exit_mutex);
    while (error_number == 0 && running_count + threads.size() < thread_count) {
      pthread_t thread{};
      error_number = pthread_create(&thread, &attributes, run_probe_thread, &exit_mutex);
      if (error_number == 0) threads.push_back(thread);
    }
  }
  for (const pthread_t thread : threads) pthread_join(thread, nullptr);
  pthread_attr_destroy(&attributes);
  if (error_number != 0) throw ThreadCreationError(thread_count, running_count + threads.size(), error_number);
}

}  // namespace lockstep::parallel
