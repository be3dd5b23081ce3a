// Reads a run file, or the posterior of any ArviZ file.
#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "io/hdf5/packing.hpp"
#include "io/storage/ordered_file.hpp"
#include "io/storage/schema.hpp"
#include "io/storage/store.hpp"

namespace lockstep::storage {

class FileReader : public virtual Reader {
 public:
  /// Throws an Error that names the file.
  FileReader(std::shared_ptr<DiskFile> disk, OrderedFile::Access access);
  ~FileReader() override;

  void read(const Selection& selection, double* out) const override;
  std::vector<Data> read_data_sets() const override;
  std::span<const double> view() const override;

 protected:
  /// The coordinates of the first element of a tile's chunk in its dataset.
  std::vector<hsize_t> compute_chunk_offset(const Tile& tile, std::size_t slab_index) const;
  void read_chunk(const Tile& tile, std::size_t slab_index, std::byte* chunk) const;

  OrderedFile ordered_;
  hdf5::Handle file_;
  Datasets datasets_;
  std::optional<Layout> layout_;
  /// Whether the chunks match `layout_`. False for another program's file, and for a repacked one.
  bool has_native_chunks_ = true;
  /// The commit number of the slot that holds the checkpoint, or 0 if there is none.
  std::uint64_t commit_number_ = 0;

 private:
  /// Without native chunks, one column at a time is open, with a cache for its chunks.
  struct OpenColumn {
    std::size_t index;
    hdf5::Handle dataset;
    hdf5::Packing packing;
  };

  void open_run_file(hid_t metadata_group);
  void open_foreign_file();
  void open_columns(const std::vector<std::string>& paths);
  void check_draws_are_stored(const std::vector<std::string>& paths) const;
  void read_checkpoint(hid_t metadata_group);
  void read_history();
  void read_native_chunks(const Selection& selection, double* out) const;
  void read_hyperslabs(const Selection& selection, double* out) const;

  std::vector<std::string> column_paths_;
  mutable std::optional<OpenColumn> open_column_;

  mutable std::mutex view_mutex_;
  mutable std::vector<double> all_values_;
};

}  // namespace lockstep::storage
