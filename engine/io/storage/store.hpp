// The interfaces for reading and writing a run, which a run file and an in-memory store implement.
#pragma once

#include <array>
#include <cstddef>
#include <filesystem>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "io/storage/layout.hpp"
#include "io/storage/record.hpp"
#include "lockstep/data.hpp"
#include "lockstep/draws.hpp"

namespace lockstep::storage {

class DiskFile;

/// The metadata of a run: everything except its draws and its data.
struct Contents {
  std::filesystem::path file;
  /// For another program's file, only the chain count and the variables are set.
  Header header;
  Source program;
  std::size_t draw_count = 0;
  std::vector<Element> elements;
  /// The number of rows that precede the StatRows.
  std::size_t variable_row_count = 0;
  std::array<bool, kStatRowCount> has_stat{true, true, true};
  /// The last committed checkpoint. Its state is empty for another program's file.
  Checkpoint checkpoint;

  /// Sets `elements` and `variable_row_count`.
  void list_elements();
};

class Reader {
 public:
  virtual ~Reader() = default;

  const Contents& get_contents() const { return contents_; }
  /// Safe to call from several threads.
  virtual void read(const Selection& selection, double* out) const = 0;
  virtual std::vector<Data> read_data_sets() const = 0;
  /// All draws of all elements as [element][chain][draw], valid for the lifetime of the reader.
  virtual std::span<const double> view() const = 0;

 protected:
  Contents contents_;
};

/// Reads through a Store include uncommitted draws. No two methods may run concurrently.
class Store : public virtual Reader {
 public:
  virtual const Layout& layout() const = 0;

  /// A hint that the store will hold this many draws of each chain.
  virtual void reserve_draws(std::size_t /*draws*/) {}
  /// Stores `draws`, which follow the stored ones and are in one slab. `slab` must also hold its earlier draws.
  virtual void write(Range draws, const std::byte* slab) = 0;
  /// Reads a slab that was written earlier.
  virtual void load_slab(std::size_t slab_index, std::byte* slab) const = 0;
  /// Makes the draws and the checkpoint durable. After a commit with `is_final`, the store is read-only.
  virtual void commit(Checkpoint checkpoint, bool is_final) = 0;
  /// The free space of the medium, in bytes.
  virtual double get_free_bytes() const = 0;
};

/// The contents that a new run is created with.
struct InitialContents {
  Header header;
  Source program;
  std::vector<Data> data;
};

std::shared_ptr<Store> create_in_memory(InitialContents opening);
/// The file must be empty. It is consistent from the first commit on.
std::shared_ptr<Store> create_run_file(std::shared_ptr<DiskFile> file, InitialContents opening);
/// Nothing in the file changes before the first `write` or `commit`. Throws Error unless it is a valid run file.
std::shared_ptr<Store> reopen_run_file(std::shared_ptr<DiskFile> file);
/// Opens a run file, or an ArviZ file of another program.
std::shared_ptr<const Reader> read_file(const std::filesystem::path& file);

}  // namespace lockstep::storage
