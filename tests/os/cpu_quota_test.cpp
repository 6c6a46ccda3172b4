#include "os/cpu_quota.h"

#include <gtest/gtest.h>

#include <fstream>

#include "store/temporary_directory.h"

namespace pqshake::os {
namespace {

class CpuQuota : public testing::Test {
 protected:
  void write_file(const std::string& relative_path, std::string_view text) const {
    const auto path = root_ / relative_path;
    std::filesystem::create_directories(path.parent_path());
    std::ofstream{path} << text;
  }
  [[nodiscard]] std::optional<double> read_quota() const { return read_cpu_quota(root_ / ""); }

 private:
  TemporaryDirectory root_;
};

TEST_F(CpuQuota, IsAbsentWithoutCgroupsOrLimits) {
  EXPECT_EQ(read_quota(), std::nullopt);
  write_file("proc/self/cgroup", "1:cpu:/\n0::/\n");
  write_file("sys/fs/cgroup/cpu.max", "max 100000\n");
  write_file("sys/fs/cgroup/cpu/cpu.cfs_quota_us", "-1\n");
  write_file("sys/fs/cgroup/cpu/cpu.cfs_period_us", "100000\n");
  EXPECT_EQ(read_quota(), std::nullopt);
}

TEST_F(CpuQuota, IsTheLowestAmongTheAncestorsInVersion2) {
  write_file("proc/self/cgroup", "0::/pod/a:b\n");
  write_file("sys/fs/cgroup/pod/a:b/cpu.max", "300000 100000\n");
  write_file("sys/fs/cgroup/other/cpu.max", "1000 100000\n");
  EXPECT_EQ(read_quota(), 3);
  write_file("sys/fs/cgroup/pod/cpu.max", "25000 50000\n");
  EXPECT_EQ(read_quota(), 0.5);
}

TEST_F(CpuQuota, IsAtTheMountPointInAVersion1Container) {
  write_file("proc/self/cgroup", "5:cpuset:/docker/1f\n4:cpu,cpuacct:/docker/1f\n");
  write_file("sys/fs/cgroup/cpu/cpu.cfs_quota_us", "150000\n");
  write_file("sys/fs/cgroup/cpu/cpu.cfs_period_us", "100000\n");
  EXPECT_EQ(read_quota(), 1.5);
}

}  // namespace
}  // namespace pqshake::os
