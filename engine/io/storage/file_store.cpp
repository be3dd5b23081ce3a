// Writes draws and checkpoints to a run file.
#include <fmt/core.h>

#include <algorithm>
#include <limits>
#include <numeric>

#include "io/storage/bytes.hpp"
#include "io/storage/file_reader.hpp"
#include "io/storage/netcdf.hpp"
#include "lockstep/error.hpp"

namespace lockstep::storage {
namespace {

class FileStore final : public Store, public FileReader {
 public:
  FileStore(std::shared_ptr<DiskFile> disk, InitialContents opening)
      : FileReader(std::move(disk), OrderedFile::Access::kCreate) {
    const hdf5::Lock lock;
    layout_.emplace(opening.header.variables, opening.header.settings.chain_count, opening.header.chunking);
    datasets_ = create_objects(file_, *layout_, opening);
    hdf5::check(H5Fflush(file_, H5F_SCOPE_LOCAL), "flush the run file");
    ordered_.start_new_page();
    ordered_.throw_if_failed();
    contents_.header = std::move(opening.header);
    contents_.program = std::move(opening.program);
    contents_.list_elements();
  }

  explicit FileStore(std::shared_ptr<DiskFile> disk) : FileReader(std::move(disk), OrderedFile::Access::kAppend) {
    if (commit_number_ == 0) throw FileError(contents_.file, "it cannot be continued, since it holds no checkpoint");
    if (!has_native_chunks_ || !ordered_.has_native_superblock()) {
      throw FileError(contents_.file, "it cannot be continued, since it has been repacked");
    }
    coordinate_count_ = contents_.draw_count;
  }

  const Layout& layout() const override { return *layout_; }

  void write(Range draws, const std::byte* slab) override {
    const hdf5::Lock lock;
    if (draws.end() > contents_.draw_count) extend_columns(draws.end());
    const std::size_t slab_index = draws.first / layout_->slab_draw_count();
    ordered_.write_coalesced({slab, layout_->slab_bytes()}, [&] {
      for (const Tile& tile : layout_->tiles()) {
        hdf5::check(H5Dwrite_chunk(datasets_.columns[tile.column], H5P_DEFAULT, 0,
                                   compute_chunk_offset(tile, slab_index).data(), tile.size, slab + tile.offset),
                    "write draws");
      }
    });
  }

  void load_slab(std::size_t slab_index, std::byte* slab) const override {
    for (const Tile& tile : layout_->tiles()) read_chunk(tile, slab_index, slab + tile.offset);
  }

  void commit(Checkpoint checkpoint, bool is_final) override {
    const hdf5::Lock lock;
    ordered_.throw_if_failed();
    write_draw_coordinates();
    write_history(checkpoint.history);
    ++commit_number_;
    const Bytes slot = encode_slot(commit_number_, checkpoint);
    write_series(datasets_.slots[commit_number_ % 2], H5T_NATIVE_UINT8, 0, slot.size(), slot.data());
    hdf5::check(H5Fflush(file_, H5F_SCOPE_LOCAL), "flush the run file");
    ordered_.commit(is_final);
    if (is_final) ordered_.disk().unlock();
    contents_.checkpoint = std::move(checkpoint);
  }

  double get_free_bytes() const override {
    std::error_code ignored;
    const auto space = std::filesystem::space(std::filesystem::absolute(contents_.file).parent_path(), ignored);
    // Some network file systems report no size at all.
    return space.capacity == 0 ? std::numeric_limits<double>::infinity() : static_cast<double>(space.available);
  }

 private:
  void extend_columns(std::size_t draws) {
    for (std::size_t i = 0; i < datasets_.columns.size(); ++i) {
      if (!datasets_.columns[i].is_valid()) continue;
      const Shape& shape = layout_->columns()[i].shape;
      std::vector<hsize_t> extents = {layout_->chain_count(), draws};
      extents.insert(extents.end(), shape.begin(), shape.end());
      hdf5::check(H5Dset_extent(datasets_.columns[i], extents.data()), "extend a variable");
    }
    contents_.draw_count = draws;
  }

  void write_draw_coordinates() {
    std::vector<std::int64_t> numbers(contents_.draw_count - coordinate_count_);
    std::iota(numbers.begin(), numbers.end(), static_cast<std::int64_t>(coordinate_count_));
    for (const hdf5::Handle& dataset : datasets_.draw_coordinates) {
      write_series(dataset, H5T_NATIVE_INT64, coordinate_count_, numbers.size(), numbers.data());
    }
    coordinate_count_ = contents_.draw_count;
  }

  void write_history(const std::vector<WarmupRound>& history) {
    const std::size_t first = contents_.checkpoint.history.size();
    std::array<std::vector<double>, kHistoryNames.size()> series;
    for (std::size_t i = first; i < history.size(); ++i) {
      const std::array values = {static_cast<double>(history[i].step_count), history[i].beta, history[i].acceptance,
                                 history[i].log_density};
      for (std::size_t field = 0; field < series.size(); ++field) series[field].push_back(values[field]);
    }
    for (std::size_t field = 0; field < series.size(); ++field) {
      write_series(datasets_.history[field], H5T_NATIVE_DOUBLE, first, series[field].size(), series[field].data());
    }
  }

  /// The length of each coordinate dataset `draw`.
  std::size_t coordinate_count_ = 0;
};

}  // namespace

std::shared_ptr<Store> create_run_file(std::shared_ptr<DiskFile> file, InitialContents opening) {
  return std::make_shared<FileStore>(std::move(file), std::move(opening));
}

std::shared_ptr<Store> reopen_run_file(std::shared_ptr<DiskFile> file) {
  return std::make_shared<FileStore>(std::move(file));
}

}  // namespace lockstep::storage
