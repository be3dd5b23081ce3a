// Ordered commits: dirty pages, the redo record, and the headroom for live readers.
#include "io/storage/ordered_file.hpp"

#include <sys/resource.h>

#include <algorithm>
#include <cstring>
#include <utility>

#include "io/hdf5/signature.hpp"
#include "io/storage/bytes.hpp"

namespace lockstep::storage {
namespace {

/// The offsets of fields in a version-0 superblock.
constexpr std::size_t kSuperblockVersionOffset = 8;
constexpr std::size_t kAddressSizeOffset = 13;
constexpr std::size_t kStatedEndOffset = 40;
constexpr std::uint64_t kMiB = 1 << 20;
constexpr std::uint64_t kMinHeadroom = 64 * kMiB;
constexpr std::uint64_t kMaxHeadroom = 4096 * kMiB;
/// Writeback starts whenever this much has been written, so that a commit waits for little.
constexpr std::uint64_t kWritebackBytes = 32 * kMiB;

using Tag = std::array<char, 8>;

/// The last bytes of a file during a commit. It follows `page_count` pairs of an address and a page.
struct RedoTrailer {
  static constexpr Tag kTag = {'L', 'K', 'S', 'T', 'R', 'E', 'D', 'O'};
  std::uint64_t page_count = 0;
  std::uint64_t checksum = 0;
  Tag tag = kTag;
};

/// The last bytes of the headroom for live readers. `start` is the address of the headroom.
struct HeadroomTrailer {
  static constexpr Tag kTag = {'L', 'K', 'S', 'T', 'R', 'O', 'O', 'M'};
  std::uint64_t start = 0;
  std::uint64_t checksum = 0;
  Tag tag = kTag;
};

std::uint64_t round_up(std::uint64_t value, std::uint64_t unit) { return (value + unit - 1) / unit * unit; }

bool is_object_header(std::span<const std::byte> bytes) {
  return bytes.size() >= 4 && (std::memcmp(bytes.data(), "OHDR", 4) == 0 || std::memcmp(bytes.data(), "OCHK", 4) == 0);
}

/// Calls `visit(part of a page, its offset in the range)` wherever one of `pages` overlaps a range of addresses.
template <class Map, class Visit>
void for_each_overlap(Map& pages, std::uint64_t address, std::size_t size, Visit visit) {
  constexpr std::uint64_t kSize = sizeof(typename Map::mapped_type);
  for (auto page = pages.lower_bound(address / kSize * kSize); page != pages.end() && page->first < address + size;
       ++page) {
    const std::uint64_t first = std::max(address, page->first);
    const std::uint64_t last = std::min(address + size, page->first + kSize);
    visit(std::span(page->second).subspan(first - page->first, last - first), first - address);
  }
}

}  // namespace

OrderedFile::OrderedFile(std::shared_ptr<DiskFile> disk, Access access) : disk_(std::move(disk)), access_(access) {
  if (access == Access::kCreate) return;
  read_redo_record();
  dirty_pages_ = redo_pages_;
  if (access == Access::kAppend) reclaim_headroom();
}

bool OrderedFile::has_native_superblock() const {
  std::array<char, kStatedEndOffset> superblock{};
  disk_->read(0, view_writable_bytes(superblock));
  return std::string_view(superblock.data(), superblock.size()).starts_with(hdf5::kSignature) &&
         superblock[kSuperblockVersionOffset] == 0 && superblock[kAddressSizeOffset] == sizeof(std::uint64_t);
}

// For a reader, the end grows with the file.
std::uint64_t OrderedFile::end() const { return access_ == Access::kRead ? std::max(end_, disk_->size()) : end_; }

// No object smaller than a page spans two pages, so that a torn write leaves each either old or new.
std::uint64_t OrderedFile::allocate(Content content, std::uint64_t size) {
  std::uint64_t& next = next_small_address_[static_cast<std::size_t>(content)];
  if (next % kPageSize != 0 && next % kPageSize + size <= kPageSize) return std::exchange(next, next + size);
  const std::uint64_t address = round_up(end_, kPageSize);
  end_ = round_up(address + size, kPageSize);
  if (size < kPageSize) next = address + size;
  return address;
}

void OrderedFile::read(std::uint64_t address, std::span<std::byte> bytes) const {
  disk_->read(address, bytes);
  for_each_overlap(dirty_pages_, address, bytes.size(), [bytes](std::span<const std::byte> part, std::size_t offset) {
    std::memcpy(bytes.data() + offset, part.data(), part.size());
  });
}

void OrderedFile::write(Content content, std::uint64_t address, std::span<const std::byte> bytes) noexcept {
  try {
    if (content == Content::kMetadata) write_metadata(address, bytes);
    if (content == Content::kValues && !failure_) write_values(address, bytes);
    for_each_overlap(dirty_pages_, address, bytes.size(), [bytes](std::span<std::byte> part, std::size_t offset) {
      std::memcpy(part.data(), bytes.data() + offset, part.size());
    });
  } catch (...) {
    if (!failure_) failure_ = std::current_exception();
  }
}

void OrderedFile::write_metadata(std::uint64_t address, std::span<const std::byte> bytes) {
  const std::uint64_t last = round_up(address + bytes.size(), kPageSize);
  for (std::uint64_t page = address / kPageSize * kPageSize; page < last; page += kPageSize) get_dirty_page(page);
  if (is_object_header(bytes)) headers_end_ = std::max(headers_end_, last);
}

void OrderedFile::write_coalesced(std::span<const std::byte> slab, const std::function<void()>& write_chunks) {
  slab_ = slab;
  try {
    write_chunks();
    if (!failure_) write_through(pending_address_, pending_bytes_);
  } catch (...) {
    if (!failure_) failure_ = std::current_exception();
  }
  slab_ = pending_bytes_ = {};
  throw_if_failed();
}

// A page that became dirty while part of it was in `pending_bytes_` would be stale, so only whole pages are deferred.
void OrderedFile::write_values(std::uint64_t address, std::span<const std::byte> bytes) {
  const bool from_slab =
      !std::less()(bytes.data(), slab_.data()) && std::less()(bytes.data(), slab_.data() + slab_.size());
  if (!from_slab || address % kPageSize != 0 || bytes.size() % kPageSize != 0) return write_through(address, bytes);
  if (address != pending_address_ + pending_bytes_.size() ||
      bytes.data() != pending_bytes_.data() + pending_bytes_.size()) {
    write_through(std::exchange(pending_address_, address), std::exchange(pending_bytes_, bytes.first(0)));
  }
  pending_bytes_ = {pending_bytes_.data(), pending_bytes_.size() + bytes.size()};
}

void OrderedFile::write_through(std::uint64_t address, std::span<const std::byte> bytes) {
  if (bytes.empty()) return;
  complete_interrupted_commit();
  disk_->write(address, bytes);
  unsynced_bytes_ += bytes.size();
  // Before the first commit, the file may still be discarded.
  if (unsynced_bytes_ >= kWritebackBytes && committed_end_ > 0) {
    disk_->start_sync();
    unsynced_bytes_ = 0;
  }
}

OrderedFile::Page& OrderedFile::get_dirty_page(std::uint64_t address) {
  const auto [page, is_new] = dirty_pages_.try_emplace(address);
  if (is_new) disk_->read(address, page->second);
  return page->second;
}

void OrderedFile::throw_if_failed() const {
  if (failure_) std::rethrow_exception(failure_);
}

void OrderedFile::commit(bool is_final) {
  throw_if_failed();
  try {
    write_commit(is_final);
  } catch (...) {
    failure_ = std::current_exception();
    throw;
  }
  dirty_pages_.clear();
  headers_end_ = 0;
  committed_end_ = end_;
}

void OrderedFile::write_commit(bool is_final) {
  complete_interrupted_commit();
  end_ = round_up(end_, kPageSize);
  const std::uint64_t stated_end = is_final ? end_ : reserve_headroom();
  std::memcpy(get_dirty_page(0).data() + kStatedEndOffset, &stated_end, sizeof stated_end);

  // Before its first commit a file has no readers and no committed state.
  if (committed_end_ == 0) {
    write_pages(dirty_pages_.begin(), dirty_pages_.end());
  } else {
    const auto first_new = dirty_pages_.lower_bound(round_up(committed_end_, kPageSize));
    write_pages(first_new, dirty_pages_.end());
    dirty_pages_.erase(first_new, dirty_pages_.end());
    // The superblock and all datasets' lengths must change in one write, so the pages between them become dirty.
    headers_end_ = std::clamp(headers_end_, kPageSize, round_up(committed_end_, kPageSize));
    for (std::uint64_t page = 0; page < headers_end_; page += kPageSize) get_dirty_page(page);
    const auto first_index = dirty_pages_.lower_bound(headers_end_);

    if (disk_->size() < stated_end) disk_->resize(stated_end);
    disk_->sync();
    write_redo_record(disk_->size());
    disk_->sync();
    write_pages(first_index, dirty_pages_.end());
    disk_->sync();
    write_pages(dirty_pages_.begin(), first_index);
    disk_->sync();
  }
  disk_->resize(stated_end);
  stated_end_ = stated_end;
}

// Each run of adjacent pages is one write.
void OrderedFile::write_pages(Pages::const_iterator first, Pages::const_iterator last) {
  Bytes run;
  while (first != last) {
    const std::uint64_t address = first->first;
    run.clear();
    for (; first != last && first->first == address + run.size(); ++first) append(run, first->second);
    disk_->write(address, run);
  }
}

// A reader loads the end of the file when it opens it, and rejects any address beyond that. The file therefore states
// an end that is a few commits ahead. This headroom is sparse, and occupies no disk space.
std::uint64_t OrderedFile::reserve_headroom() {
  const std::uint64_t headroom = std::clamp(2 * (end_ - std::min(end_, committed_end_)), kMinHeadroom, kMaxHeadroom);
  rlimit limit{};
  ::getrlimit(RLIMIT_FSIZE, &limit);
  const std::uint64_t end =
      std::max({stated_end_, end_ + kPageSize, std::min<std::uint64_t>(end_ + headroom, limit.rlim_cur / 2)});
  const HeadroomTrailer trailer{.start = end_, .checksum = checksum(view_bytes(end_))};
  disk_->write(end - sizeof trailer, view_bytes(trailer));
  return end;
}

void OrderedFile::reclaim_headroom() {
  std::byte* stated = get_dirty_page(0).data() + kStatedEndOffset;
  std::memcpy(&stated_end_, stated, sizeof stated_end_);
  committed_end_ = stated_end_;
  HeadroomTrailer trailer;
  if (stated_end_ < sizeof trailer || stated_end_ > disk_->size()) return;
  disk_->read(stated_end_ - sizeof trailer, view_writable_bytes(trailer));
  if (trailer.tag != HeadroomTrailer::kTag || trailer.checksum != checksum(view_bytes(trailer.start))) return;
  committed_end_ = trailer.start;
  std::memcpy(stated, &committed_end_, sizeof committed_end_);
}

void OrderedFile::write_redo_record(std::uint64_t address) {
  Bytes record;
  for (const auto& [page_address, page] : dirty_pages_) {
    append(record, view_bytes(page_address));
    append(record, page);
  }
  const RedoTrailer trailer{.page_count = dirty_pages_.size(), .checksum = checksum(record)};
  append(record, view_bytes(trailer));
  disk_->write(address, record);
}

void OrderedFile::read_redo_record() {
  constexpr std::size_t kEntrySize = sizeof(std::uint64_t) + kPageSize;
  const std::uint64_t size = disk_->size();
  RedoTrailer trailer;
  if (size < sizeof trailer) return;
  disk_->read(size - sizeof trailer, view_writable_bytes(trailer));
  if (trailer.tag != RedoTrailer::kTag || trailer.page_count > (size - sizeof trailer) / kEntrySize) return;
  Bytes record(trailer.page_count * kEntrySize);
  disk_->read(size - sizeof trailer - record.size(), record);
  if (checksum(record) != trailer.checksum) return;
  for (std::size_t entry = 0; entry < record.size(); entry += kEntrySize) {
    std::uint64_t address = 0;
    std::memcpy(&address, &record[entry], sizeof address);
    std::memcpy(redo_pages_[address].data(), &record[entry + sizeof address], kPageSize);
  }
}

// As in a commit, the headers are written last. They are the contiguous pages from address 0.
void OrderedFile::complete_interrupted_commit() {
  if (redo_pages_.empty()) return;
  auto first_index = redo_pages_.cbegin();
  for (std::uint64_t page = 0; first_index != redo_pages_.cend() && first_index->first == page; page += kPageSize) {
    ++first_index;
  }
  write_pages(first_index, redo_pages_.cend());
  disk_->sync();
  write_pages(redo_pages_.cbegin(), first_index);
  disk_->sync();
  disk_->resize(stated_end_);
  redo_pages_.clear();
}

}  // namespace lockstep::storage
