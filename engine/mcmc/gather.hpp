// Distribution of work items over threads and processes.
#pragma once

#include <algorithm>
#include <cstddef>
#include <functional>
#include <vector>

#include "mcmc/communicator.hpp"
#include "serialisation/archive.hpp"

namespace lockstep::mcmc {

/// A collective call that returns the message of each rank.
std::vector<Bytes> all_gather_messages(Communicator& communicator, const Bytes& local_message);

/// Calls `task` with each index in this process's range of `item_count` items. `work_per_item` is the counted work of
/// one call, which decides whether other threads are used.
void for_each_local_item(const Communicator& communicator, std::size_t item_count, double work_per_item,
                         const std::function<void(std::size_t)>& task);

/// A collective call that replaces the items outside this process's range by the copies of the ranks that own them.
template <class Item>
void all_gather_items(Communicator& communicator, std::vector<Item>& items) {
  if (communicator.get_rank_count() == 1) return;
  const BlockRange range = get_block_range(items.size(), communicator.get_rank(), communicator.get_rank_count());
  std::vector<Item> part(items.begin() + range.begin, items.begin() + range.end);
  const std::vector<Bytes> messages = all_gather_messages(communicator, serialisation::encode(part));
  auto destination = items.begin();
  for (const Bytes& message : messages) {
    serialisation::decode(message, part);
    destination = std::move(part.begin(), part.end(), destination);
  }
}

/// Runs `task` once on each item, on some thread of some process, and gives every process all the results.
template <class Item, class Task>
void parallel_for_and_gather(Communicator& communicator, std::vector<Item>& items, double work_per_item,
                             const Task& task) {
  for_each_local_item(communicator, items.size(), work_per_item, [&](std::size_t index) { task(index, items[index]); });
  all_gather_items(communicator, items);
}

}  // namespace lockstep::mcmc
