// The in-memory implementation of Store.
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <stdexcept>

#include "io/storage/store.hpp"

namespace lockstep::storage {
namespace {

class MemoryStore final : public Store {
 public:
  explicit MemoryStore(InitialContents opening)
      : layout_(opening.header.variables, opening.header.settings.chain_count, opening.header.chunking),
        data_(std::move(opening.data)) {
    contents_.header = std::move(opening.header);
    contents_.program = std::move(opening.program);
    contents_.list_elements();
  }

  const Layout& layout() const override { return layout_; }
  std::vector<Data> read_data_sets() const override { return data_; }

  void reserve_draws(std::size_t draws) override {
    if (draws > capacity_) grow(draws);
  }

  void write(Range draws, const std::byte* slab) override {
    const std::size_t slab_index = draws.first / layout_.slab_draw_count();
    if (draws.end() > capacity_) grow(std::max(draws.end(), 2 * capacity_));
    const Selection all{{0, layout_.row_count()}, {0, layout_.chain_count()}, {0, capacity_}};
    for (const Tile& tile : layout_.tiles()) layout_.unpack(tile, slab_index, slab + tile.offset, all, values_.get());
    contents_.draw_count = draws.end();
  }

  void load_slab(std::size_t /*slab_index*/, std::byte* /*slab*/) const override {
    throw std::logic_error("a run in memory is never resumed");
  }

  void commit(Checkpoint checkpoint, bool is_final) override {
    contents_.checkpoint = std::move(checkpoint);
    if (is_final && capacity_ > contents_.draw_count) move_series(values_.get(), contents_.draw_count);
  }

  double get_free_bytes() const override {
    return static_cast<double>(sysconf(_SC_PHYS_PAGES)) * static_cast<double>(sysconf(_SC_PAGESIZE));
  }

  void read(const Selection& selection, double* out) const override {
    for (std::size_t row = selection.rows.first; row < selection.rows.end(); ++row) {
      for (std::size_t chain = selection.chains.first; chain < selection.chains.end(); ++chain) {
        const double* series = values_.get() + (row * layout_.chain_count() + chain) * capacity_;
        out = std::copy_n(series + selection.draws.first, selection.draws.count, out);
      }
    }
  }

  std::span<const double> view() const override {
    return {values_.get(), contents_.elements.size() * layout_.chain_count() * contents_.draw_count};
  }

 private:
  void grow(std::size_t capacity) {
    auto resized = std::make_unique_for_overwrite<double[]>(layout_.row_count() * layout_.chain_count() * capacity);
    move_series(resized.get(), capacity);
    values_ = std::move(resized);
  }

  /// Moves each series to `to`, with a stride of `capacity`.
  void move_series(double* to, std::size_t capacity) {
    for (std::size_t series = 0; contents_.draw_count > 0 && series < layout_.row_count() * layout_.chain_count();
         ++series) {
      std::memmove(to + series * capacity, values_.get() + series * capacity_, contents_.draw_count * sizeof(double));
    }
    capacity_ = capacity;
  }

  Layout layout_;
  std::vector<Data> data_;
  /// [row][chain][capacity_]
  std::unique_ptr<double[]> values_;
  std::size_t capacity_ = 0;
};

}  // namespace

std::shared_ptr<Store> create_in_memory(InitialContents opening) {
  return std::make_shared<MemoryStore>(std::move(opening));
}

}  // namespace lockstep::storage
