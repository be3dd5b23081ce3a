// The run file after a kill at every write, a torn write, a power failure and a full disk, read by plain HDF5.
#include <gmock/gmock.h>

#include <cerrno>
#include <iostream>
#include <random>

#include "io/hdf5/open.hpp"
#include "io/hdf5/read.hpp"
#include "lockstep/error.hpp"
#include "storage/known_draws.hpp"
#include "support/temporary_directory.hpp"

namespace lockstep::storage {
namespace {

namespace fs = std::filesystem;

struct Change {
  enum Kind : std::uint8_t { kWrite, kResize, kSync } kind;
  std::uint64_t address = 0;
  Bytes bytes;
  /// The draws of the last commit that had returned.
  std::size_t committed = 0;
};

/// Records every change. Writes fail with ENOSPC from the change with index `first_failing_change` on.
class JournalledFile : public UnsyncedFile {
 public:
  explicit JournalledFile(const fs::path& path) : UnsyncedFile(remove_existing(path)) {}

  void write(std::uint64_t address, std::span<const std::byte> bytes) override {
    if (journal.size() >= first_failing_change) {
      errno = ENOSPC;
      throw_system_error(name(), "write to it");
    }
    journal.push_back({Change::kWrite, address, {bytes.begin(), bytes.end()}, committed});
    DiskFile::write(address, bytes);
  }
  void resize(std::uint64_t size) override {
    journal.push_back({Change::kResize, size, {}, committed});
    DiskFile::resize(size);
  }
  void sync() override { journal.push_back({Change::kSync, 0, {}, committed}); }

  std::vector<Change> journal;
  std::size_t committed = 0;
  std::size_t first_failing_change = ~std::size_t{0};
};

struct Scenario {
  InitialContents opening;
  /// The draws at each commit after the first. A repeated 0 is a commit in warm-up.
  std::vector<std::size_t> commits;
};

std::vector<Variable> make_scalars(std::size_t count) {
  std::vector<Variable> variables(count);
  for (std::size_t i = 0; i < count; ++i) variables[i].name = "s" + std::to_string(i);
  return variables;
}

const Scenario kTypical{

    make_opening({{"c", {5}}, {"sigma"}, {"L", {2, 2, 3}}, {"log_lik", {2}, Variable::Role::kGenerated}}, 19, {32, 4}),
    {0, 0, 5, 20, 32, 70, 71, 170}};
/// Its chunks are whole pages, and so are written together.
const Scenario kLargeChunks{make_opening({{"c", {3}}, {"sigma"}}, 32, {32, 1}), {10, 50, 140}};
/// Its headers fill several pages.
const Scenario kManyVariables{make_opening(make_scalars(30), 2, {8, 1}), {0, 3, 9}};

class SlowCrash : public ::testing::Test {
 protected:
  /// Returns the length of the journal after the first commit, which is when the file is published.
  static std::size_t run_scenario(const Scenario& scenario, const std::shared_ptr<JournalledFile>& file) {
    const auto store = create_run_file(file, scenario.opening);
    store->commit(make_checkpoint(0), false);
    const std::size_t published_change_count = file->journal.size();
    std::vector<WarmupRound> history;
    for (const std::size_t& draws : scenario.commits) {
      store_known_draws(*store, draws);
      Checkpoint checkpoint = make_checkpoint(draws, 9000 + history.size() * 100);
      if (draws == 0) history.resize(history.size() + 90);
      checkpoint.history = history;
      store->commit(checkpoint, &draws == &scenario.commits.back());
      file->committed = draws;
    }
    return published_change_count;
  }

  void replay_changes(std::span<const Change> changes) const {
    UnsyncedFile file(remove_existing(image_));
    for (const Change& change : changes) {
      if (change.kind == Change::kWrite) file.write(change.address, change.bytes);
      if (change.kind == Change::kResize) file.resize(change.address);
    }
  }

  /// Reads through HDF5's default driver, as other programs do.
  void expect_consistent(const Scenario& scenario, std::size_t committed, bool expects_equal_lengths) const {
    const Header& header = scenario.opening.header;
    const Layout layout(header.variables, header.settings.chain_count, header.chunking);
    const hdf5::Lock lock;
    const hdf5::Handle file = hdf5::open_for_reading(image_);
    const std::vector<double> numbers = hdf5::read_numbers(hdf5::open_object(file, "posterior/draw"));
    ASSERT_GE(numbers.size(), committed);
    for (std::size_t i = 0; i < numbers.size(); ++i) ASSERT_EQ(numbers[i], i);
    ASSERT_EQ(hdf5::get_shape(hdf5::open_object(file, "sample_stats/draw"))[0], numbers.size());
    ASSERT_EQ(hdf5::read_numbers(hdf5::open_object(file, "tuning/beta")).size() % 90, 0)
        << "whole commits of the history";

    std::vector<std::string> paths;
    for (const Variable& variable : header.variables) {
      paths.push_back((variable.name == "log_lik" ? "log_likelihood/" : "posterior/") + variable.name);
    }
    paths.insert(paths.end(), {"sample_stats/lp", "sample_stats/acceptance_rate", "sample_stats/diverging"});
    for (std::size_t i = 0; i < paths.size(); ++i) {
      const Column& column = layout.columns()[i];
      const hdf5::Handle dataset = hdf5::open_object(file, paths[i]);
      const std::size_t draws = hdf5::get_shape(dataset)[1];
      ASSERT_TRUE(expects_equal_lengths ? draws == numbers.size() : draws >= committed) << paths[i] << " has " << draws;
      const std::vector<double> values = hdf5::read_numbers(dataset);
      std::size_t mismatch_count = 0;
      for (std::size_t k = 0; k < values.size(); ++k) {
        const std::size_t series = k / column.row_count;
        mismatch_count += values[k] == get_known_value(layout, column.first_row + k % column.row_count, series / draws,
                                                       series % draws)
                              ? 0
                              : 1;
      }
      ASSERT_EQ(mismatch_count, 0) << paths[i];
    }
  }

  void expect_resumable(const Scenario& scenario, std::size_t committed) const {
    const std::size_t end = scenario.commits.back() + 3;
    {
      const auto store = reopen_run_file(std::make_shared<UnsyncedFile>(image_));
      const Checkpoint& found = store->get_contents().checkpoint;
      ASSERT_GE(found.status.draw_count, committed);
      ASSERT_EQ(found.status.draw_count, store->get_contents().draw_count);
      ASSERT_EQ(found.state, make_checkpoint(found.status.draw_count, found.state.size()).state);
      ASSERT_EQ(read_file(image_)->get_contents().draw_count, found.status.draw_count);
      store_known_draws(*store, end);
      store->commit(make_checkpoint(end), true);
    }
    expect_consistent(scenario, end, true);
    EXPECT_LT(fs::file_size(image_), 8 << 20) << "the headroom for live readers is released";
  }

  void expect_recoverable(const Scenario& scenario, std::span<const Change> changes, std::size_t committed,
                          bool expects_equal_lengths) {
    replay_changes(changes);
    expect_consistent(scenario, committed, expects_equal_lengths);
    expect_resumable(scenario, committed);
    ++image_count_;
  }

  void TearDown() override { std::cout << image_count_ << " files checked\n"; }

  testing::TemporaryDirectory directory_;
  fs::path image_ = directory_ / "image.h5";
  std::shared_ptr<JournalledFile> original_ = std::make_shared<JournalledFile>(directory_ / "run.h5");
  std::size_t image_count_ = 0;
};

class SlowKill : public SlowCrash, public ::testing::WithParamInterface<const Scenario*> {};
INSTANTIATE_TEST_SUITE_P(, SlowKill, ::testing::Values(&kTypical, &kLargeChunks, &kManyVariables));

TEST_P(SlowKill, AfterEveryWriteLeavesAConsistentFile) {
  for (std::size_t k = run_scenario(*GetParam(), original_); k < original_->journal.size() && !HasFailure(); ++k) {
    const std::span<const Change> journal = original_->journal;
    if (journal[k].kind == Change::kSync) continue;
    SCOPED_TRACE(k);
    expect_recoverable(*GetParam(), journal.first(k + 1), journal[k].committed, true);
  }
}

TEST_P(SlowKill, InTheMiddleOfEveryWriteLeavesAConsistentFile) {
  for (std::size_t k = run_scenario(*GetParam(), original_); k < original_->journal.size() && !HasFailure(); ++k) {
    std::vector<Change> changes(original_->journal.begin(), original_->journal.begin() + k + 1);
    Change& torn = changes.back();
    const std::size_t pages = (torn.address % 4096 + torn.bytes.size() - 1) / 4096;
    if (torn.kind != Change::kWrite || pages == 0) continue;
    SCOPED_TRACE(k);
    torn.bytes.resize((1 + k % pages) * 4096 - torn.address % 4096);
    expect_recoverable(*GetParam(), changes, torn.committed, GetParam() != &kManyVariables);
  }
}

TEST_F(SlowCrash, APowerFailureThatLosesAnyUnsyncedWritesLeavesAConsistentFile) {
  std::mt19937 random(2);
  std::size_t synced = run_scenario(kTypical, original_);
  const std::vector<Change>& journal = original_->journal;
  for (std::size_t k = synced; k < journal.size() && !HasFailure(); ++k) {
    if (journal[k].kind != Change::kSync) continue;
    SCOPED_TRACE(k);
    std::vector<Change> changes(journal.begin(), journal.begin() + synced);
    std::copy_if(journal.begin() + synced, journal.begin() + k, std::back_inserter(changes),
                 [&random](const Change&) { return random() % 2 == 0; });
    expect_recoverable(kTypical, changes, journal[k].committed, true);
    synced = k;
  }
}

TEST_F(SlowCrash, AFullDiskIsReportedAndLeavesAConsistentFile) {
  for (std::size_t k = run_scenario(kTypical, original_); k + 4 < original_->journal.size() && !HasFailure(); k += 5) {
    SCOPED_TRACE(k);
    auto file = std::make_shared<JournalledFile>(image_);
    file->first_failing_change = k;
    EXPECT_THAT(testing::get_exception_message<Error>([&] { run_scenario(kTypical, file); }),
                ::testing::HasSubstr("No space left"));
    expect_consistent(kTypical, file->committed, true);
    expect_resumable(kTypical, file->committed);
    ++image_count_;
  }
}

// Past 8,180 chunks the index has blocks of several pages.
TEST_F(SlowCrash, TheRedoRecordRepairsATornIndex) {
  const Scenario long_run{make_opening({{"x", {100}}}, 1, {1, 1}), {84, 86}};
  const Layout layout(long_run.opening.header.variables, 1, {1, 1});
  run_scenario(long_run, original_);
  const std::vector<Change>& journal = original_->journal;
  for (std::size_t k = 0; k < journal.size(); ++k) {
    if (journal[k].committed == 0 || journal[k].bytes.size() <= 4096) continue;
    std::vector<Change> changes(journal.begin(), journal.begin() + k + 1);
    changes.back().bytes.resize(4096);
    replay_changes(changes);
    EXPECT_EQ(count_mismatches(*read_file(image_), layout), 0);
    expect_resumable(long_run, 84);
    ++image_count_;
  }
  EXPECT_GE(image_count_, 2);
}

}  // namespace
}  // namespace lockstep::storage
