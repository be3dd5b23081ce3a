// CPU quotas, read from replicas of /proc and of the cgroup file systems.
#include "parallel/cpu_quota.hpp"

#include <gtest/gtest.h>

#include <fstream>
#include <string>

#include "support/temporary_directory.hpp"

namespace lockstep::parallel {
namespace {

class CpuQuota : public ::testing::Test {
 protected:
  void write_file(const std::string& name, const std::string& text) const {
    std::filesystem::create_directories((directory_ / name).parent_path());
    std::ofstream(directory_ / name, std::ios::app) << text << '\n';
  }
  /// `description` is the part of a mountinfo line after the hyphen.
  void add_mount(const std::string& root, const std::string& mount_point, const std::string& description) const {
    write_file("proc/mountinfo",
               "30 23 0:26 " + root + " " + (directory_ / mount_point).string() + " rw shared:4 - " + description);
  }
  std::optional<double> read_quota() const { return read_cpu_quota(directory_ / "proc"); }

  testing::TemporaryDirectory directory_;
};

TEST_F(CpuQuota, IsTheSmallestAlongThePathInVersion2) {
  write_file("proc/cgroup", "0::/jobs/job:1/step");
  add_mount("/", "other", "tmpfs tmpfs rw");
  add_mount("/", "unified", "cgroup2 cgroup2 rw,nsdelegate");
  write_file("unified/jobs/job:1/step/cpu.max", "max 100000");
  EXPECT_EQ(read_quota(), std::nullopt);
  write_file("unified/jobs/job:1/cpu.max", "400000 100000");
  EXPECT_EQ(read_quota(), 4);
  write_file("unified/jobs/cpu.max", "75000 50000");
  EXPECT_EQ(read_quota(), 1.5);
}

TEST_F(CpuQuota, IsAtTheMountPointInsideACgroupNamespace) {
  write_file("proc/cgroup", "0::/");
  add_mount("/", "with\\040space", "cgroup2 cgroup rw");
  write_file("with space/cpu.max", "50000 100000");
  EXPECT_EQ(read_quota(), 0.5);
}

TEST_F(CpuQuota, ComesFromTheCpuControllerInVersion1) {
  write_file("proc/cgroup", "5:cpuset:/elsewhere\n4:cpu,cpuacct:/docker/abc/inner\n0::/");
  add_mount("/", "unified", "cgroup2 cgroup2 rw");
  add_mount("/", "cpuset", "cgroup cgroup rw,cpuset");
  add_mount("/docker/other", "foreign", "cgroup cgroup rw,cpu,cpuacct");
  add_mount("/docker/abc", "cpu", "cgroup cgroup rw,cpu,cpuacct");
  for (const std::string cgroup : {"cpuset", "foreign", "cpu", "cpu/inner"}) {
    write_file(cgroup + "/cpu.cfs_period_us", "100000");
  }
  write_file("cpuset/cpu.cfs_quota_us", "1000");
  write_file("foreign/cpu.cfs_quota_us", "1000");
  write_file("cpu/inner/cpu.cfs_quota_us", "-1");
  EXPECT_EQ(read_quota(), std::nullopt);
  write_file("cpu/cpu.cfs_quota_us", "300000");
  EXPECT_EQ(read_quota(), 3);
}

TEST_F(CpuQuota, IsAbsentWithoutCgroupFiles) { EXPECT_EQ(read_quota(), std::nullopt); }

}  // namespace
}  // namespace lockstep::parallel
