// Concurrent readers and writers of a run file, output names that are in use, and invalid files.
#include <gmock/gmock.h>

#include <sys/syscall.h>
#include <unistd.h>

#include <fstream>
#include <functional>

#include "io/hdf5/open.hpp"
#include "io/hdf5/read.hpp"
#include "io/storage/destination.hpp"
#include "io/storage/netcdf.hpp"
#include "lockstep/error.hpp"
#include "storage/known_draws.hpp"
#include "support/temporary_directory.hpp"

namespace {

std::function<void(int)> fsync_observer;

}  // namespace

// This definition replaces the C library's in the test program.
extern "C" int fsync(int descriptor) {
  if (fsync_observer) fsync_observer(descriptor);
  return static_cast<int>(::syscall(SYS_fsync, descriptor));
}

namespace lockstep::storage {
namespace {

class Sharing : public ::testing::Test {
 protected:
  static std::shared_ptr<Store> start(Destination& destination, std::size_t draws) {
    auto store = create_run_file(destination.file(), make_opening({{"x", {3}}}, 4, {16, 1}));
    store_known_draws(*store, draws);
    store->commit(make_checkpoint(draws), false);
    destination.publish();
    return store;
  }
  void create_finished_run() const {
    Destination destination(path_, IfExists::kReplace, {});
    start(destination, 40)->commit(make_checkpoint(40), true);
  }
  std::string get_destination_error(IfExists if_exists, const std::vector<std::filesystem::path>& inputs = {}) const {
    return testing::get_exception_message<Error>([&] { Destination(path_, if_exists, inputs); });
  }
  void expect_rejected_and_unchanged(const std::string& cause) const {
    const std::string before = testing::read_file_contents(path_);
    const auto names_file_and_cause = ::testing::AllOf(::testing::HasSubstr("run.h5"), ::testing::HasSubstr(cause));
    EXPECT_THAT(testing::get_exception_message<Error>([&] { reopen_run_file(open_locked(path_)); }),
                names_file_and_cause);
    EXPECT_THAT(testing::get_exception_message<Error>([&] { lockstep::Run::open(path_); }), names_file_and_cause);
    EXPECT_TRUE(testing::read_file_contents(path_) == before);
  }

  testing::TemporaryDirectory directory_;
  std::filesystem::path path_ = directory_ / "run.h5";
};

TEST_F(Sharing, ReadersSeeACommittedPrefixDuringTheRun) {
  Destination destination(path_, IfExists::kRefuse, {});
  const auto store = start(destination, 20);
  const hdf5::Lock lock;
  const hdf5::Handle plain = hdf5::open_for_reading(path_);
  const lockstep::Run early = lockstep::Run::open(path_);

  store_known_draws(*store, 3000);
  EXPECT_EQ(lockstep::Run::open(path_).draws(), 20) << "not committed yet";
  store->commit(make_checkpoint(3000), false);
  EXPECT_EQ(lockstep::Run::open(path_).draws(), 3000);
  EXPECT_EQ(early.draws(), 20);
  EXPECT_EQ(count_mismatches(early.get_reader(), store->layout()), 0);
  const std::vector<double> lp = hdf5::read_numbers(hdf5::open_object(plain, "sample_stats/lp"));
  EXPECT_EQ(lp.back(), get_known_value(store->layout(), 3, 3, lp.size() / 4 - 1));
}

TEST_F(Sharing, ASecondWriterIsRefusedUntilTheFirstHasFinished) {
  Destination destination(path_, IfExists::kRefuse, {});
  EXPECT_THAT(get_destination_error(IfExists::kRefuse), ::testing::HasSubstr("in use"))
      << "even before the file has its name";
  const auto store = start(destination, 20);
  EXPECT_THAT(get_destination_error(IfExists::kReplace), ::testing::HasSubstr("in use"));
  EXPECT_THAT(testing::get_exception_message<Error>([&] { open_locked(path_); }), ::testing::HasSubstr("in use"));
  const hdf5::Lock lock;
  EXPECT_LT(H5Fopen(path_.c_str(), H5F_ACC_RDWR, H5P_DEFAULT), 0);
  store->commit(make_checkpoint(20), true);
  EXPECT_NO_THROW(open_locked(path_));
}

TEST_F(Sharing, AnOldFileStaysUntilTheNewOneIsPublished) {
  std::ofstream(path_) << "old";
  EXPECT_THROW(Destination(path_, IfExists::kRefuse, {}), OutputExistsError);
  { Destination(path_, IfExists::kReplace, {}).file()->write(0, view_bytes(1)); }
  EXPECT_EQ(testing::read_file_contents(path_), "old");
  const auto private_file = std::filesystem::perms::owner_read | std::filesystem::perms::owner_write;
  std::filesystem::permissions(path_, private_file);
  create_finished_run();
  EXPECT_EQ(std::filesystem::status(path_).permissions(), private_file);
  EXPECT_EQ(lockstep::Run::open(path_).draws(), 40);
  EXPECT_EQ(directory_.count_files(), 1);
}

TEST_F(Sharing, AnInputIsNeverReplacedUnderAnyName) {
  std::ofstream(directory_ / "data.csv") << "y\n1\n";
  std::filesystem::create_symlink("data.csv", path_);
  EXPECT_THAT(get_destination_error(IfExists::kReplace, {directory_ / "./data.csv"}),
              ::testing::HasSubstr("is an input"));
  std::filesystem::remove(path_);
  std::filesystem::create_directory(path_);
  EXPECT_THAT(get_destination_error(IfExists::kReplace), ::testing::HasSubstr("not a regular file"));
}

TEST_F(Sharing, PublishingSyncsTheDirectoryAfterTheRename) {
  int sync_count = 0;
  fsync_observer = [&](int descriptor) {
    const auto synced = std::filesystem::read_symlink("/proc/self/fd/" + std::to_string(descriptor));
    const bool is_after_rename = directory_.count_files() == 1 && std::filesystem::exists(path_);
    if (std::filesystem::equivalent(synced, path_.parent_path()) && is_after_rename) ++sync_count;
  };
  create_finished_run();
  create_finished_run();
  fsync_observer = nullptr;
  EXPECT_EQ(sync_count, 2);
}

TEST_F(Sharing, ADanglingSymbolicLinkIsNeitherReplacedNorFollowed) {
  for (const char* target : {"missing.h5", "run.h5"}) {
    std::filesystem::create_symlink(target, remove_existing(path_));
    for (const IfExists if_exists : {IfExists::kRefuse, IfExists::kReplace}) {
      EXPECT_THAT(get_destination_error(if_exists), ::testing::HasSubstr("dangling symbolic link"));
    }
    EXPECT_EQ(Destination(path_, IfExists::kNumber, {}).file()->name(), directory_ / "run-2.h5");
    EXPECT_EQ(std::filesystem::read_symlink(path_), target);
    EXPECT_EQ(directory_.count_files(), 1);
  }
}

TEST_F(Sharing, ALinkAtTheTemporaryPathDoesNotTruncateItsTarget) {
  const auto other = directory_ / "other";
  const auto temporary = directory_ / "run.h5.lockstep-partial";
  std::ofstream(other) << "content";
  std::filesystem::create_hard_link(other, temporary);
  EXPECT_THAT(get_destination_error(IfExists::kRefuse), ::testing::HasSubstr("hard link"));
  std::filesystem::create_symlink(other, remove_existing(temporary));
  EXPECT_THROW(Destination(path_, IfExists::kRefuse, {}), Error);
  EXPECT_EQ(testing::read_file_contents(other), "content");
}

TEST_F(Sharing, ARunFileNeverReceivesAStandardStream) {
  create_finished_run();
  const std::string before = testing::read_file_contents(path_);
  for (const int descriptor : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    const int saved = ::dup(descriptor);
    ::close(descriptor);
    const auto file = open_locked(path_);
    const ssize_t written = ::write(descriptor, "text", 4);
    ::dup2(saved, descriptor);
    ::close(saved);
    EXPECT_EQ(written, -1) << descriptor;
  }
  EXPECT_TRUE(testing::read_file_contents(path_) == before);

  const int saved = ::dup(STDERR_FILENO);
  const int redirected = ::open(path_.c_str(), O_WRONLY | O_APPEND);
  ::dup2(redirected, STDERR_FILENO);
  const std::string message = testing::get_exception_message<Error>([&] { open_locked(path_); });
  ::dup2(saved, STDERR_FILENO);
  ::close(redirected);
  ::close(saved);
  EXPECT_THAT(message, ::testing::HasSubstr("redirected to it"));
}

TEST_F(Sharing, RunsThatStartTogetherGetDistinctNames) {
  create_finished_run();
  const Destination second(path_, IfExists::kNumber, {});
  const Destination third(path_, IfExists::kNumber, {});
  EXPECT_EQ(second.file()->name(), directory_ / "run-2.h5");
  EXPECT_EQ(third.file()->name(), directory_ / "run-3.h5");
}

TEST_F(Sharing, ATruncatedFileIsRefused) {
  create_finished_run();
  std::filesystem::resize_file(path_, std::filesystem::file_size(path_) / 2);
  expect_rejected_and_unchanged("truncated");
}

TEST_F(Sharing, AFileOfAnotherKindIsRefused) {
  for (const char* text : {"", "chain,draw\n1,1\n"}) {
    std::ofstream(path_) << text;
    expect_rejected_and_unchanged("not a run file");
  }
  const hdf5::Lock lock;
  { const hdf5::Handle empty(H5Fcreate(path_.c_str(), H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT), "create"); }
  expect_rejected_and_unchanged("no group 'posterior'");
}

TEST_F(Sharing, ANewerFormatIsRefused) {
  create_finished_run();
  {
    const hdf5::Lock lock;
    const hdf5::Handle file(H5Fopen(path_.c_str(), H5F_ACC_RDWR, H5P_DEFAULT), "open");
    const hdf5::Handle metadata_group = hdf5::open_object(file, "lockstep");
    H5Adelete(metadata_group, "format_version");
    set_attribute(metadata_group, "format_version", kFormatVersion + 1);
  }
  expect_rejected_and_unchanged("newer Lockstep");
}

}  // namespace
}  // namespace lockstep::storage
