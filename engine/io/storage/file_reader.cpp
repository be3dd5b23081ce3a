// Reads the metadata and the draws of a run file.
#include "io/storage/file_reader.hpp"

#include <fcntl.h>
#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <limits>
#include <thread>

#include "core/cancellation.hpp"
#include "io/hdf5/open.hpp"
#include "io/hdf5/read.hpp"
#include "io/hdf5/signature.hpp"
#include "io/storage/bytes.hpp"
#include "io/storage/foreign_file.hpp"
#include "io/storage/netcdf.hpp"
#include "lockstep/error.hpp"

namespace lockstep::storage {
namespace {

using hdf5::check;
using hdf5::Handle;

/// The limit of the deflate algorithm.
constexpr std::size_t kMaxCompressionRatio = 1032;

/// Calls `action`, and converts an Error that does not name `file` to one that does.
template <class Action>
void call_with_file_context(const std::filesystem::path& file, Action action) {
  try {
    action();
  } catch (const FileError&) {
    throw;
  } catch (const Error& error) {
    throw FileError(file, error.what());
  }
}

Handle open_hdf5_file(OrderedFile& ordered, OrderedFile::Access access) {
  try {
    return ordered.open_hdf5();
  } catch (const hdf5::TruncatedFileError&) {
    throw Error("it is truncated: it is shorter than its superblock states");
  } catch (const Error&) {
    if (access == OrderedFile::Access::kCreate || hdf5::has_signature(ordered.disk().name())) throw;
    throw Error("it is not a run file: it is not HDF5");
  }
}

/// A copy that ArviZ has saved keeps the group `lockstep` but not the checkpoints, and may hold a subset of the draws.
bool is_run_file(hid_t metadata_group) {
  const std::vector<double> version = hdf5::read_numeric_attribute(metadata_group, "format_version");
  if (version.empty()) return false;
  if (version[0] > kFormatVersion) {
    throw Error(fmt::format("it is from a newer Lockstep: its format is version {}, and this release reads up to {}",
                            version[0], kFormatVersion));
  }
  return hdf5::contains(metadata_group, kSlotNames[0]) &&
         H5Tget_class(hdf5::get_type(hdf5::open_dataset(metadata_group, kSlotNames[0]))) == H5T_INTEGER;
}

bool has_layout_chunks(hid_t dataset, const Layout& layout, const Column& column) {
  const Handle creation(H5Dget_create_plist(dataset), "read a dataset's properties");
  if (H5Pget_layout(creation) != H5D_CHUNKED || H5Pget_nfilters(creation) != 0) return false;
  std::vector<hsize_t> expected = {layout.chain_count(), layout.slab_draw_count()};
  expected.insert(expected.end(), column.chunk.begin(), column.chunk.end());
  std::vector<hsize_t> actual(expected.size());
  H5Pget_chunk(creation, static_cast<int>(actual.size()), actual.data());
  return actual == expected && H5Tequal(hdf5::get_type(dataset), get_hdf5_type(column.type)) > 0;
}

/// Opens a one-dimensional dataset that is read whole. A damaged length must not cause a huge allocation.
Handle open_series(hid_t file, const std::string& path, std::uint64_t file_size) {
  Handle dataset = hdf5::open_dataset(file, path);
  const std::vector<std::size_t> shape = hdf5::get_shape(dataset);
  if (shape.size() != 1 || !hdf5::is_numeric(dataset) || shape[0] > file_size * kMaxCompressionRatio) {
    throw Error(fmt::format("'{}' is damaged", path));
  }
  return dataset;
}

}  // namespace

FileReader::FileReader(std::shared_ptr<DiskFile> disk, OrderedFile::Access access) : ordered_(std::move(disk), access) {
  const hdf5::Lock lock;
  contents_.file = ordered_.disk().name();
  call_with_file_context(contents_.file, [&] {
    file_ = open_hdf5_file(ordered_, access);
    if (access == OrderedFile::Access::kCreate) return;
    const Handle metadata_group = hdf5::contains(file_, "lockstep") ? hdf5::open_object(file_, "lockstep") : Handle();
    if (metadata_group.is_valid() && is_run_file(metadata_group)) {
      open_run_file(metadata_group);
    } else {
      open_foreign_file();
    }
    contents_.list_elements();
  });
}

// The handles close under one acquisition of the lock, since closing writes to `ordered_`.
FileReader::~FileReader() {
  const hdf5::Lock lock;
  open_column_.reset();
  datasets_ = {};
  file_ = {};
}

void FileReader::open_run_file(hid_t metadata_group) {
  contents_.header = parse_header(hdf5::read_text_attribute(metadata_group, "header").value_or(""));
  contents_.program = {hdf5::read_text_attribute(metadata_group, "model_name").value_or(""),
                       hdf5::read_text_attribute(metadata_group, "model_source").value_or("")};
  std::vector<std::string> paths = contents_.header.datasets;
  for (const char* name : kStatNames) paths.push_back(fmt::format("sample_stats/{}", name));
  open_columns(paths);
  for (const char* group : kDrawGroups) {
    // A group that the user added, such as a `log_likelihood` from ArviZ, must not be extended.
    const auto is_inside = [group](const std::string& path) { return path.starts_with(fmt::format("{}/", group)); };
    if (group == kDrawGroups[0] || std::ranges::any_of(paths, is_inside)) {
      datasets_.draw_coordinates.push_back(open_series(file_, fmt::format("{}/draw", group), ordered_.disk().size()));
    }
  }
  // Every command rejects a file whose data are stored elsewhere, also one that does not read them.
  for (const std::vector<DataEntry>& entries : contents_.header.data) {
    for (const DataEntry& entry : entries) {
      if (hdf5::contains(file_, entry.dataset.substr(0, entry.dataset.find('/'))))
        hdf5::open_dataset(file_, entry.dataset);
    }
  }
  read_checkpoint(metadata_group);
  read_history();
}

void FileReader::open_foreign_file() {
  has_native_chunks_ = false;
  open_columns(find_foreign_columns(file_, contents_));
}

// A commit may occur between the reads of two datasets' lengths, so the draw count is their minimum.
void FileReader::open_columns(const std::vector<std::string>& paths) {
  const Header& header = contents_.header;
  contents_.draw_count = std::numeric_limits<std::size_t>::max();
  for (std::size_t i = 0; i < paths.size(); ++i) {
    const Shape expected = i < header.variables.size() ? header.variables[i].shape : Shape();
    Handle& dataset = datasets_.columns.emplace_back();
    if (element_count(expected) == 0 || (i >= header.variables.size() && paths[i].empty())) continue;
    dataset = hdf5::open_dataset(file_, paths[i]);
    const Shape shape = hdf5::get_shape(dataset);
    if (shape.size() < 2 || shape[0] != header.settings.chain_count ||
        Shape(shape.begin() + 2, shape.end()) != expected || !hdf5::is_numeric(dataset)) {
      throw Error(
          fmt::format("'{}' does not hold numbers with the axes (chain, draw, ...) of the other variables", paths[i]));
    }
    contents_.draw_count = std::min(contents_.draw_count, shape[1]);
  }
  // A damaged shape must not cause a huge layout.
  std::size_t draw_size = 0;
  for (const Variable& variable : header.variables) draw_size += variable.size();
  if (draw_size > ordered_.disk().size() * kMaxCompressionRatio)
    throw Error("its variables are too large for its size");
  layout_.emplace(header.variables, header.settings.chain_count, header.chunking);
  for (std::size_t i = 0; i < paths.size() && has_native_chunks_; ++i) {
    const Handle& dataset = datasets_.columns[i];
    has_native_chunks_ = !dataset.is_valid() || has_layout_chunks(dataset, *layout_, layout_->columns()[i]);
  }
  check_draws_are_stored(paths);
  if (has_native_chunks_) return;
  datasets_.columns.clear();
  column_paths_ = paths;
}

// HDF5 reads an absent chunk as fill values, so a small file can state any number of draws.
void FileReader::check_draws_are_stored(const std::vector<std::string>& paths) const {
  for (std::size_t i = 0; i < paths.size(); ++i) {
    if (!datasets_.columns[i].is_valid()) continue;
    // Native chunks are uncompressed, and their presence is checked when they are read.
    const std::size_t values_per_draw = layout_->chain_count() * layout_->columns()[i].row_count;
    const bool is_stored = has_native_chunks_ ? contents_.draw_count <= ordered_.disk().size() / values_per_draw
                                              : hdf5::is_fully_stored(datasets_.columns[i]);
    if (!is_stored) throw Error(fmt::format("some draws of '{}' were never written", paths[i]));
  }
}

// The checkpoint is the newest slot with a valid checksum whose draws were committed.
void FileReader::read_checkpoint(hid_t metadata_group) {
  for (std::size_t i = 0; i < kSlotNames.size(); ++i) {
    datasets_.slots[i] = open_series(metadata_group, kSlotNames[i], ordered_.disk().size());
    Bytes bytes(hdf5::get_shape(datasets_.slots[i])[0]);
    if (bytes.empty()) continue;
    check(H5Dread(datasets_.slots[i], H5T_NATIVE_UINT8, H5S_ALL, H5S_ALL, H5P_DEFAULT, bytes.data()),
          "read a checkpoint");
    std::optional<Slot> slot = decode_slot(bytes);
    if (!slot || slot->number <= commit_number_ || slot->checkpoint.status.draw_count > contents_.draw_count) continue;
    commit_number_ = slot->number;
    contents_.checkpoint = std::move(slot->checkpoint);
  }
  if (commit_number_ == 0) throw Error("both of its checkpoints are damaged");
  const std::size_t activity_count = contents_.checkpoint.status.chain_statistics.size();
  if (activity_count != 0 && activity_count != layout_->chain_count()) {
    throw Error(
        fmt::format("its checkpoint has {} chains, but its draws have {}", activity_count, layout_->chain_count()));
  }
}

void FileReader::read_history() {
  std::array<std::vector<double>, kHistoryNames.size()> series;
  for (std::size_t i = 0; i < series.size(); ++i) {
    datasets_.history[i] = open_series(file_, fmt::format("tuning/{}", kHistoryNames[i]), ordered_.disk().size());
    series[i] = hdf5::read_numbers(datasets_.history[i]);
  }
  Checkpoint& checkpoint = contents_.checkpoint;
  const std::size_t round_count = std::ranges::min_element(series, {}, &std::vector<double>::size)->size();
  for (std::size_t i = 0; i < round_count; ++i) {
    checkpoint.history.push_back({static_cast<std::uint64_t>(series[0][i]), series[1][i], series[2][i], series[3][i]});
  }
  if (checkpoint.status.tuning) checkpoint.status.tuning->history = checkpoint.history;
}

std::vector<hsize_t> FileReader::compute_chunk_offset(const Tile& tile, std::size_t slab_index) const {
  const Column& column = layout_->columns()[tile.column];
  std::vector<hsize_t> offset = {0, slab_index * layout_->slab_draw_count()};
  for (const std::size_t index : unravel_index(tile.first_row - column.first_row, column.shape))
    offset.push_back(index);
  return offset;
}

void FileReader::read_chunk(const Tile& tile, std::size_t slab_index, std::byte* chunk) const {
  const std::vector<hsize_t> offset = compute_chunk_offset(tile, slab_index);
  const hid_t dataset = datasets_.columns[tile.column];
  std::uint32_t filters = 0;
  const hdf5::Lock lock;
#if H5_VERS_MAJOR >= 2
  std::size_t size = tile.size;
  check(H5Dread_chunk2(dataset, H5P_DEFAULT, offset.data(), &filters, chunk, &size), "read draws");
#else
  // This call writes as many bytes as the chunk index states.
  hsize_t size = 0;
  check(H5Dget_chunk_storage_size(dataset, offset.data(), &size), "read draws");
  if (size == tile.size) check(H5Dread_chunk(dataset, H5P_DEFAULT, offset.data(), &filters, chunk), "read draws");
#endif
  if (size != tile.size) throw Error(fmt::format("a chunk of draws has {} bytes, but must have {}", size, tile.size));
}

void FileReader::read(const Selection& selection, double* out) const {
  if (selection.rows.count == 0 || selection.draws.count == 0) return;
  call_with_file_context(contents_.file, [&] {
    has_native_chunks_ ? read_native_chunks(selection, out) : read_hyperslabs(selection, out);
  });
}

void FileReader::read_native_chunks(const Selection& selection, double* out) const {
  const std::span<const Tile> tiles = layout_->find_tiles(selection.rows);
  const auto chunk = std::make_unique_for_overwrite<std::byte[]>(std::ranges::max(tiles, {}, &Tile::size).size);
  const std::size_t slab_draws = layout_->slab_draw_count();
  for (std::size_t slab = selection.draws.first / slab_draws; slab * slab_draws < selection.draws.end(); ++slab) {
    core::check_cancellation();
    for (const Tile& tile : tiles) {
      read_chunk(tile, slab, chunk.get());
      layout_->unpack(tile, slab, chunk.get(), selection, out);
    }
  }
}

void FileReader::read_hyperslabs(const Selection& selection, double* out) const {
  // HDF5 recommends a prime slot count, about 100 times the number of cached chunks.
  constexpr std::size_t kCacheSlotCount = 10007;
  constexpr std::size_t kCacheBytes = std::size_t{128} << 20;
  const hdf5::Lock lock;
  for (std::size_t row = selection.rows.first; row < selection.rows.end(); ++row) {
    core::check_cancellation();
    const std::size_t column_index = layout_->find_tiles({row, 1}).front().column;
    if (!open_column_ || open_column_->index != column_index) {
      const Handle access(H5Pcreate(H5P_DATASET_ACCESS), "create a property list");
      H5Pset_chunk_cache(access, kCacheSlotCount, kCacheBytes, 0);
      Handle dataset = hdf5::open_dataset(file_, column_paths_[column_index], access);
      hdf5::Packing packing(dataset);
      open_column_ = {column_index, std::move(dataset), std::move(packing)};
    }
    const Column& column = layout_->columns()[column_index];
    std::vector<hsize_t> start = {selection.chains.first, selection.draws.first};
    for (const std::size_t index : unravel_index(row - column.first_row, column.shape)) start.push_back(index);
    std::vector<hsize_t> count = {selection.chains.count, selection.draws.count};
    count.resize(start.size(), 1);

    const Handle file_space(H5Dget_space(open_column_->dataset), "read a dataset's shape");
    H5Sselect_hyperslab(file_space, H5S_SELECT_SET, start.data(), nullptr, count.data(), nullptr);
    const Handle memory_space(H5Screate_simple(static_cast<int>(count.size()), count.data(), nullptr),
                              "create a dataspace");
    check(H5Dread(open_column_->dataset, H5T_NATIVE_DOUBLE, memory_space, file_space, H5P_DEFAULT, out), "read draws");
    for (const double* end = out + selection.chains.count * selection.draws.count; out != end; ++out) {
      const bool is_undefined = column.type == NumberType::kInteger && *out == static_cast<double>(kUndefinedInteger);
      const auto value = is_undefined ? std::nullopt : open_column_->packing.unpack(*out);
      *out = value.value_or(std::numeric_limits<double>::quiet_NaN());
    }
  }
}

std::vector<Data> FileReader::read_data_sets() const {
  const hdf5::Lock lock;
  std::vector<Data> data_sets;
  call_with_file_context(contents_.file, [&] {
    for (const std::vector<DataEntry>& entries : contents_.header.data) {
      Data& data = data_sets.emplace_back();
      for (const DataEntry& entry : entries) {
        const Handle dataset = hdf5::open_dataset(file_, entry.dataset);
        hdf5::check_stored_size(dataset);
        data.set({entry.name, hdf5::get_shape(dataset), hdf5::read_numbers(dataset), contents_.file.string()});
      }
    }
  });
  return data_sets;
}

std::span<const double> FileReader::view() const {
  const std::lock_guard lock(view_mutex_);
  if (all_values_.empty()) {
    const Selection all{{0, contents_.elements.size()}, {0, layout_->chain_count()}, {0, contents_.draw_count}};
    std::vector<double> values(all.rows.count * all.chains.count * all.draws.count);
    read(all, values.data());
    all_values_ = std::move(values);
  }
  return all_values_;
}

// A read that overlaps a commit of a running campaign fails a checksum, and succeeds when it is repeated.
std::shared_ptr<const Reader> read_file(const std::filesystem::path& file) {
  constexpr int kMaxAttemptCount = 4;
  const auto disk = std::make_shared<DiskFile>(file, O_RDONLY, file);
  for (int attempt = 1;; ++attempt) {
    try {
      return std::make_shared<FileReader>(disk, OrderedFile::Access::kRead);
    } catch (const Error&) {
      if (attempt == kMaxAttemptCount) throw;
      std::this_thread::sleep_for(std::chrono::milliseconds(attempt));
    }
  }
}

}  // namespace lockstep::storage
