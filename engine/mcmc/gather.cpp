// The parts of gather.hpp that do not depend on the item's type.
#include "mcmc/gather.hpp"

#include <cstdint>
#include <cstring>
#include <span>

#include "parallel/parallel.hpp"

namespace lockstep::mcmc {

std::vector<Bytes> all_gather_messages(Communicator& communicator, const Bytes& local_message) {
  const std::uint64_t local_size = local_message.size();
  const Bytes sizes = communicator.all_gather(std::as_bytes(std::span(&local_size, 1)));
  const Bytes contents = communicator.all_gather(local_message);
  std::vector<Bytes> messages;
  const std::byte* next = contents.data();
  for (std::size_t rank = 0; rank < communicator.get_rank_count(); ++rank) {
    std::uint64_t size = 0;
    std::memcpy(&size, &sizes[rank * sizeof size], sizeof size);
    messages.emplace_back(next, next + size);
    next += size;
  }
  return messages;
}

void for_each_local_item(const Communicator& communicator, std::size_t item_count, double work_per_item,
                         const std::function<void(std::size_t)>& task) {
  // Less work than this takes about as long as waking another thread.
  constexpr double kMinParallelWork = 3e5;
  const BlockRange range = get_block_range(item_count, communicator.get_rank(), communicator.get_rank_count());
  const std::size_t local_count = range.end - range.begin;
  if (work_per_item * static_cast<double>(local_count) < kMinParallelWork) {
    for (std::size_t index = range.begin; index < range.end; ++index) task(index);
  } else {
    parallel::for_each_index(local_count, [&](std::size_t offset) { task(range.begin + offset); });
  }
}

}  // namespace lockstep::mcmc
