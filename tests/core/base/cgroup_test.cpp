#include "core/base/cgroup.h"

#include "formats/text/files.h"
#include "tests/support/files.h"

namespace unscatter {
namespace {

CgroupLimits limits_under(const std::map<std::string, std::string>& files) {
  const test::Scratch root;
  for (const auto& [name, text] : files) {
    create_directories((root / name).parent_path());
    formats::write_file(root / name, text);
  }
  return cgroup_limits(root.path());
}

TEST(Cgroup, TheTightestLimitAboveAProcessHolds) {
  EXPECT_THAT(limits_under({{"proc/self/cgroup", "0::/lab.slice/unscatter.service\n"},
                            {"sys/fs/cgroup/lab.slice/cpu.max", "250000 100000\n"},
                            {"sys/fs/cgroup/lab.slice/memory.max", "max\n"},
                            {"sys/fs/cgroup/lab.slice/unscatter.service/cpu.max", "max 100000\n"},
                            {"sys/fs/cgroup/lab.slice/unscatter.service/memory.max", "4096\n"}}),
              testing::FieldsAre(2.5, 4096));
  // A container sees its own group as the root.
  EXPECT_THAT(limits_under({{"proc/self/cgroup", "4:memory:/docker/1\n2:cpu,cpuacct:/docker/1\n"},
                            {"sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us", "400000\n"},
                            {"sys/fs/cgroup/cpu,cpuacct/cpu.cfs_period_us", "100000\n"},
                            {"sys/fs/cgroup/memory/memory.limit_in_bytes", "8192\n"}}),
              testing::FieldsAre(4, 8192));
  EXPECT_THAT(limits_under({{"proc/self/cgroup", "0::/\n"}}),
              testing::FieldsAre(HUGE_VAL, HUGE_VAL));
}

}  // namespace
}  // namespace unscatter
