// The run file against plain write() on the same disk (that of $TMPDIR), and the fixed cost of a small file.
#include <benchmark/benchmark.h>
#include <fcntl.h>
#include <unistd.h>

#include <string>

#include "io/storage/bytes.hpp"
#include "io/storage/disk_file.hpp"
#include "io/storage/store.hpp"

namespace lockstep::storage {
namespace {

constexpr std::size_t kChains = 32;
constexpr std::size_t kStreamedBytes = std::size_t{512} << 20;

/// The file is unlinked, so closing it frees its space.
std::shared_ptr<DiskFile> create_temporary_file() {
  const auto path = std::filesystem::temp_directory_path() / ("lockstep-bench-" + std::to_string(getpid()));
  auto file = std::make_shared<DiskFile>(path, O_RDWR | O_CREAT | O_EXCL, path);
  std::filesystem::remove(path);
  return file;
}

InitialContents make_opening(std::size_t variables, std::size_t elements, double expected_draws) {
  InitialContents opening{{{.chain_count = kChains}}};
  for (std::size_t i = 0; i < variables; ++i) opening.header.variables.push_back({"v" + std::to_string(i), {elements}});
  opening.header.chunking = choose_chunking(opening.header.variables, kChains, expected_draws);
  return opening;
}

void write_plain_file(benchmark::State& state) {
  const Bytes block(1 << 20, std::byte{1});
  std::shared_ptr<DiskFile> file;
  for ([[maybe_unused]] auto iteration : state) {
    state.PauseTiming();
    file = create_temporary_file();
    state.ResumeTiming();
    for (std::size_t size = 0; size < kStreamedBytes; size += block.size()) file->write(size, block);
    if (state.range(0) != 0) file->sync();
  }
  state.SetBytesProcessed(static_cast<std::int64_t>(state.iterations() * kStreamedBytes));
}
BENCHMARK(write_plain_file)
    ->ArgName("synced")
    ->Arg(0)
    ->Arg(1)
    ->UseRealTime()
    ->Unit(benchmark::kMillisecond)
    ->Iterations(3);

/// Writes as a running campaign does: after a first commit, and with a synced commit at the end.
void stream_slabs(benchmark::State& state) {
  std::shared_ptr<Store> store;
  std::size_t bytes = 0;
  for ([[maybe_unused]] auto iteration : state) {
    state.PauseTiming();
    store = create_run_file(create_temporary_file(), make_opening(state.range(0), state.range(1), 1e6));
    store->commit({}, false);
    const Layout& layout = store->layout();
    const Bytes slab(layout.slab_bytes(), std::byte{1});
    state.ResumeTiming();
    for (std::size_t number = 0; number < kStreamedBytes / slab.size(); ++number, bytes += slab.size()) {
      store->write({number * layout.slab_draw_count(), layout.slab_draw_count()}, slab.data());
    }
    store->commit({{.draw_count = store->get_contents().draw_count}}, true);
  }
  state.SetBytesProcessed(static_cast<std::int64_t>(bytes));
}
BENCHMARK(stream_slabs)
    ->ArgNames({"variables", "elements"})
    ->Args({2, 3})
    ->Args({1, 10000})
    ->Args({2000, 1})
    ->UseRealTime()
    ->Unit(benchmark::kMillisecond)
    ->Iterations(3);

void pack_lanes(benchmark::State& state) {
  constexpr std::size_t kDraws = 16;
  const Header header = make_opening(1, state.range(0), 300).header;
  const Layout layout(header.variables, kChains, header.chunking);
  const simd::LaneVector lanes(kDraws * layout.row_count(), simd::broadcast(1));
  Bytes slab(layout.slab_bytes());
  std::size_t first = 0;
  for ([[maybe_unused]] auto iteration : state) {
    layout.pack(lanes.data(), {0, simd::kLanes}, {first += kDraws, kDraws}, slab.data());
    benchmark::ClobberMemory();
  }
  state.SetItemsProcessed(static_cast<std::int64_t>(state.iterations() * lanes.size() * simd::kLanes));
}
BENCHMARK(pack_lanes)->ArgName("elements")->Arg(6)->Arg(100)->Arg(10000);

void create_small_file(benchmark::State& state) {
  for ([[maybe_unused]] auto iteration : state) {
    create_run_file(create_temporary_file(), make_opening(state.range(0), 3, 300))->commit({}, true);
  }
}
BENCHMARK(create_small_file)
    ->ArgName("variables")
    ->Arg(2)
    ->Arg(200)
    ->Arg(2000)
    ->UseRealTime()
    ->Unit(benchmark::kMillisecond);

}  // namespace
}  // namespace lockstep::storage
