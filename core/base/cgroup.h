// What a container, a systemd unit or a Slurm job allows this process.
#pragma once

#include <cmath>
#include <filesystem>

namespace unscatter {

/// Infinite where nothing is set.
struct CgroupLimits {
  double cores = HUGE_VAL;
  double memory_bytes = HUGE_VAL;
};

/// The tightest of this process's control group and those above it, in version 1 or 2.
CgroupLimits cgroup_limits(const std::filesystem::path& root = "/");

/// The machine's memory, or less if the control group says so.
std::uint64_t available_memory_bytes();
/// What this process holds of that.
std::uint64_t resident_bytes();

}  // namespace unscatter
