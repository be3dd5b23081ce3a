// The path of a draw from its lane to the store.
#include "driver/recorder.hpp"

#include <algorithm>
#include <functional>
#include <new>
#include <span>
#include <utility>

#include "parallel/parallel.hpp"
#include "simd/random.hpp"

namespace lockstep::driver {
namespace {

using simd::kLanes;
using simd::Lanes;

/// Draws are transposed in groups of this many, so that each chain's part fills whole cache lines.
constexpr std::size_t kStagedDrawCount = 16;

/// Three buffers let blocks fill two slabs while a third is written. Small slabs get more, to absorb a slow write.
std::size_t choose_buffer_count(std::size_t slab_bytes) {
  constexpr std::size_t kBufferBytes = std::size_t{8} << 20;
  if (parallel::get_thread_count() == 1) return 1;
  return std::clamp<std::size_t>(kBufferBytes / (slab_bytes + 1), 3, 8);
}

/// A chain counts as not having moved if neither its log density nor its first coordinate has changed.
class RejectionRunTracker {
 public:
  explicit RejectionRunTracker(const RejectionRunLengths& lengths) : lengths_(lengths) {}

  void set_previous_draw(const mcmc::Block& block) {
    log_density_ = block.log_density;
    coordinate_ = get_first_coordinate(block);
  }

  void add_draw(const mcmc::Block& block) {
    const Lanes log_density = block.log_density;
    const Lanes coordinate = get_first_coordinate(block);
    for (std::size_t lane = 0; lane < kLanes; ++lane) {
      const double incremented = lengths_.current[lane] + 1;
      const double if_same_density = log_density[lane] == log_density_[lane] ? incremented : 0;
      const double current = coordinate[lane] == coordinate_[lane] ? if_same_density : 0;
      lengths_.current[lane] = current;
      lengths_.longest[lane] = lengths_.longest[lane] < current ? current : lengths_.longest[lane];
    }
    log_density_ = log_density;
    coordinate_ = coordinate;
  }

  const RejectionRunLengths& get_lengths() const { return lengths_; }

 private:
  static const Lanes& get_first_coordinate(const mcmc::Block& block) {
    return block.position.empty() ? block.log_density : block.position[0];
  }

  Lanes log_density_{};
  Lanes coordinate_{};
  RejectionRunLengths lengths_;
};

void stage_statistics(const mcmc::Block& block, Lanes* rows) {
  const double inverse_step_count =
      1 / static_cast<double>(std::max<std::uint64_t>(1, block.latest_statistics.step_count));
  Lanes acceptance = block.latest_statistics.acceptance_sum;
  for (double& sum : acceptance) sum *= inverse_step_count;
  rows[storage::kLogDensityRow] = block.log_density;
  rows[storage::kAcceptanceRow] = acceptance;
  rows[storage::kDivergingRow] = block.latest_statistics.divergence_count;
}

}  // namespace

Recorder::Recorder(mcmc::Sampler& sampler, const target::Map& map, const storage::Header& header,
                   ExecutionContext& context, storage::Store* store, std::size_t draw_count,
                   std::vector<RejectionRunLengths> rejection_runs)
    : sampler_(sampler),
      map_(map),
      seed_(header.settings.seed),
      context_(context),
      store_(store),
      local_blocks_(mcmc::get_block_range(mcmc::get_block_count(sampler.get_chain_count()), context.get_rank(),
                                          context.get_rank_count())),
      layout_(header.variables, get_rank_chains(context.get_rank()).count, header.chunking),
      pipeline_{local_blocks_.end - local_blocks_.begin, layout_.slab_draw_count(),
                choose_buffer_count(layout_.slab_bytes()),
                [this](std::size_t block, storage::Range draws) { fill_slab(block, draws); },
                [this](std::size_t slab) { write_until((slab + 1) * layout_.slab_draw_count()); }},
      buffers_(static_cast<std::byte*>(std::calloc(pipeline_.buffer_count, layout_.slab_bytes() + alignof(double)))),
      draw_count_(draw_count),
      written_draw_count_(draw_count),
      rejection_runs_(std::move(rejection_runs)),
      staging_areas_([this] { return make_staging_area(); }) {
  if (buffers_ == nullptr) throw std::bad_alloc();
  rejection_runs_.resize(mcmc::get_block_count(sampler.get_chain_count()));
  if (store == nullptr) return;
  if (context.get_rank_count() > 1) merged_slab_.resize(store->layout().slab_bytes());
  // Slabs are written whole, so the buffer of a partly stored one must hold its stored draws.
  const std::size_t slab = draw_count / layout_.slab_draw_count();
  if (draw_count % layout_.slab_draw_count() != 0) {
    store->load_slab(slab, merged_slab_.empty() ? get_buffer(slab) : merged_slab_.data());
  }
}

storage::Range Recorder::get_rank_chains(std::size_t rank) const {
  const auto [begin, end] =
      mcmc::get_block_range(mcmc::get_block_count(sampler_.get_chain_count()), rank, context_.get_rank_count());
  return storage::Range{0, sampler_.get_chain_count()}.intersect({begin * kLanes, (end - begin) * kLanes});
}

std::byte* Recorder::get_buffer(std::size_t slab) const {
  const std::size_t aligned_size = (layout_.slab_bytes() + alignof(double) - 1) / alignof(double) * alignof(double);
  return buffers_.get() + slab % pipeline_.buffer_count * aligned_size;
}

void Recorder::advance_to(std::size_t draw_count) {
  pipeline_.run({draw_count_, draw_count - draw_count_});
  draw_count_ = draw_count;
}

void Recorder::flush() {
  if (written_draw_count_ < draw_count_) write_until(draw_count_);
}

std::vector<RejectionRunLengths> Recorder::gather_rejection_runs() {
  return context_.gather_values(
      std::span<const RejectionRunLengths>(rejection_runs_).subspan(local_blocks_.begin, pipeline_.block_count));
}

std::unique_ptr<Recorder::StagingArea> Recorder::make_staging_area() const {
  const std::size_t draw_count = std::min(kStagedDrawCount, layout_.slab_draw_count());
  return std::make_unique<StagingArea>(
      StagingArea{map_.make_mapper(), simd::LaneVector(draw_count * layout_.row_count())});
}

void Recorder::fill_slab(std::size_t local_block, storage::Range draws) {
  const std::size_t block_index = local_blocks_.begin + local_block;
  const storage::Range chains = storage::Range{0, layout_.chain_count()}.intersect({local_block * kLanes, kLanes});
  const std::size_t row_count = layout_.row_count();
  const bool is_random = map_.is_random();
  std::byte* const slab = get_buffer(draws.first / layout_.slab_draw_count());
  const auto staging_area = staging_areas_.acquire();
  target::Mapper& mapper = *staging_area->mapper;
  Lanes* const staged_rows = staging_area->rows.data();
  RejectionRunTracker tracker(rejection_runs_[block_index]);
  sampler_.visit_block(block_index, [&](const mcmc::Block& block) { tracker.set_previous_draw(block); });
  storage::Range staged_draws{draws.first, 0};

  const auto record_draw = [&](const mcmc::Block& block) {
    Lanes seeds;
    if (is_random) {
      simd::Random(seed_, block_index, simd::StreamPurpose::kGeneratedQuantities, staged_draws.end())
          .draw_uniform(&seeds, 1);
    }
    Lanes* const draw = staged_rows + staged_draws.count * row_count;
    mapper.evaluate(block.position.data(), is_random ? &seeds : nullptr, draw);
    stage_statistics(block, draw + row_count - storage::kStatRowCount);
    tracker.add_draw(block);
    ++staged_draws.count;
    if (staged_draws.end() % kStagedDrawCount != 0 && staged_draws.end() != draws.end()) return;
    layout_.pack(staged_rows, chains, staged_draws, slab);
    staged_draws = {staged_draws.end(), 0};
    // The sampler polls by its own counted work, which leaves out that of the derived quantities.
    core::check_cancellation();
  };
  sampler_.advance(block_index, draws.count, std::cref(record_draw));
  rejection_runs_[block_index] = tracker.get_lengths();
}

void Recorder::write_until(std::size_t draw_count) {
  const storage::Range new_draws{written_draw_count_, draw_count - written_draw_count_};
  const std::byte* slab = get_buffer(written_draw_count_ / layout_.slab_draw_count());
  written_draw_count_ = draw_count;
  if (context_.get_rank_count() == 1) return store_->write(new_draws, slab);

  context_.gather_at_root({slab, layout_.slab_bytes()}, received_slabs_);
  if (store_ == nullptr) return;
  const std::size_t bytes_per_chain = merged_slab_.size() / sampler_.get_chain_count();
  for (std::size_t rank = 0; rank < context_.get_rank_count(); ++rank) {
    const storage::Range chains = get_rank_chains(rank);
    if (chains.count == 0) continue;
    store_->layout().merge(&received_slabs_[chains.first * bytes_per_chain], chains, new_draws, merged_slab_.data());
  }
  store_->write(new_draws, merged_slab_.data());
}

}  // namespace lockstep::driver
