// HDF5's view of a file whose metadata reaches the disk only at a commit, in an order that leaves a consistent HDF5
// file after every write. docs/run-file.md specifies the order.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <functional>
#include <map>
#include <memory>
#include <span>

#include "io/hdf5/handle.hpp"
#include "io/storage/disk_file.hpp"

namespace lockstep::storage {

/// The caller holds an hdf5::Lock.
class OrderedFile {
 public:
  enum class Access : std::uint8_t { kRead, kCreate, kAppend };
  /// Draws and other values are written through to the disk, since nothing refers to them before a commit.
  enum class Content : std::uint8_t { kValues, kMetadata };

  /// Reads include the redo record of an interrupted commit. The file does not change before the first write.
  OrderedFile(std::shared_ptr<DiskFile> disk, Access access);

  DiskFile& disk() const { return *disk_; }
  /// Whether the file starts with a version-0 superblock with 8-byte addresses, which a commit patches directly.
  bool has_native_superblock() const;

  /// Creates or opens the HDF5 file, which must be closed before this is destroyed. Closing it commits nothing.
  hdf5::Handle open_hdf5();

  /// Calls `write_chunks`, and coalesces its writes from `slab` where they are adjacent both there and in the file.
  void write_coalesced(std::span<const std::byte> slab, const std::function<void()>& write_chunks);
  /// Publishes what HDF5 has flushed. Unless `is_final`, the file keeps headroom for live readers.
  void commit(bool is_final);
  /// Throws the first failure of a write. HDF5 never sees one, since it cannot close a file after it.
  void throw_if_failed() const;
  /// Separates later metadata from the pages of the object headers created so far.
  void start_new_page() { next_small_address_ = {}; }

  // The callbacks of the HDF5 file driver.
  std::uint64_t allocate(Content content, std::uint64_t size);
  std::uint64_t end() const;
  void set_end(std::uint64_t address) { end_ = address; }
  void read(std::uint64_t address, std::span<std::byte> bytes) const;
  void write(Content content, std::uint64_t address, std::span<const std::byte> bytes) noexcept;

 private:
  /// The kernel applies a write a page at a time, so a kill can tear one only between pages.
  static constexpr std::uint64_t kPageSize = 4096;
  using Page = std::array<std::byte, kPageSize>;
  /// Keyed by address.
  using Pages = std::map<std::uint64_t, Page>;

  Page& get_dirty_page(std::uint64_t address);
  void write_values(std::uint64_t address, std::span<const std::byte> bytes);
  void write_through(std::uint64_t address, std::span<const std::byte> bytes);
  void write_metadata(std::uint64_t address, std::span<const std::byte> bytes);
  void write_pages(Pages::const_iterator first, Pages::const_iterator last);

  void write_commit(bool is_final);
  std::uint64_t reserve_headroom();
  void write_redo_record(std::uint64_t address);
  void read_redo_record();
  void reclaim_headroom();
  void complete_interrupted_commit();

  std::shared_ptr<DiskFile> disk_;
  Access access_;
  /// The end of what HDF5 has allocated: now, and at the last commit.
  std::uint64_t end_ = 0;
  std::uint64_t committed_end_ = 0;
  /// The end that the superblock on disk states.
  std::uint64_t stated_end_ = 0;
  /// The next free address in the page that small objects of each Content share, or 0.
  std::array<std::uint64_t, 2> next_small_address_{};
  Pages dirty_pages_;
  /// The end of the last dirty page that contains an object header.
  std::uint64_t headers_end_ = 0;
  Pages redo_pages_;
  /// During `write_coalesced`: its slab, and the part of it that is not yet written.
  std::span<const std::byte> slab_;
  std::span<const std::byte> pending_bytes_;
  std::uint64_t pending_address_ = 0;
  std::uint64_t unsynced_bytes_ = 0;
  std::exception_ptr failure_;
};

}  // namespace lockstep::storage
