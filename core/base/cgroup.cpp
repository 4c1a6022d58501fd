#include "core/base/cgroup.h"

#include <fstream>

#include <unistd.h>

#include "core/base/text.h"

namespace unscatter {
namespace {

/// Infinite for "max", for -1, and for a file that is not there.
double limit_in(const std::filesystem::path& file, int place = 0) {
  std::ifstream stream(file);
  std::string word;
  for (int i = 0; i <= place; ++i) {
    stream >> word;
  }
  const double value = parse_number(word).value_or(-1);
  return value > 0 ? value : HUGE_VAL;
}

}  // namespace

CgroupLimits cgroup_limits(const std::filesystem::path& root) {
  CgroupLimits limits;
  std::ifstream groups(root / "proc/self/cgroup");
  // Each line is ID:CONTROLLERS:PATH. Version 2 names no controllers.
  for (std::string id, controllers, path; std::getline(groups, id, ':') &&
                                          std::getline(groups, controllers, ':') &&
                                          std::getline(groups, path);) {
    for (std::filesystem::path own = std::filesystem::path(path).relative_path();;
         own = own.parent_path()) {
      const std::filesystem::path group = root / "sys/fs/cgroup" / controllers / own;
      // A quotient of two infinities is NaN, which fmin passes over.
      limits.cores =
          std::fmin(limits.cores, limit_in(group / "cpu.max") / limit_in(group / "cpu.max", 1));
      limits.cores = std::fmin(limits.cores, limit_in(group / "cpu.cfs_quota_us") /
                                                 limit_in(group / "cpu.cfs_period_us"));
      limits.memory_bytes = std::min({limits.memory_bytes, limit_in(group / "memory.max"),
                                      limit_in(group / "memory.limit_in_bytes")});
      if (own.empty()) {
        break;
      }
    }
  }
  return limits;
}

std::uint64_t available_memory_bytes() {
  const auto machine = static_cast<double>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE));
  return static_cast<std::uint64_t>(std::min(machine, cgroup_limits().memory_bytes));
}

std::uint64_t resident_bytes() {
  std::uint64_t all_pages = 0;
  std::uint64_t resident_pages = 0;
  std::ifstream("/proc/self/statm") >> all_pages >> resident_pages;
  return resident_pages * sysconf(_SC_PAGESIZE);
}

}  // namespace unscatter
