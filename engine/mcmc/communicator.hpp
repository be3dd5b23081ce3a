// Communication between the processes that share the blocks of a run.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

namespace lockstep::mcmc {

using Bytes = std::vector<std::byte>;

/// The base class is the communicator of a single process.
class Communicator {
 public:
  virtual ~Communicator() = default;

  virtual std::size_t get_rank() const { return 0; }
  virtual std::size_t get_rank_count() const { return 1; }

  /// A collective call that returns the bytes of all processes, concatenated in rank order. Sizes may differ or be 0.
  virtual Bytes all_gather(std::span<const std::byte> local_bytes) { return {local_bytes.begin(), local_bytes.end()}; }
};

struct BlockRange {
  std::size_t begin = 0;
  std::size_t end = 0;
};

/// The blocks that the process `rank` advances. The range is empty for some ranks if `rank_count` exceeds
/// `block_count`.
inline BlockRange get_block_range(std::size_t block_count, std::size_t rank, std::size_t rank_count) {
  return {(block_count * rank + rank_count - 1) / rank_count, (block_count * (rank + 1) + rank_count - 1) / rank_count};
}

}  // namespace lockstep::mcmc
