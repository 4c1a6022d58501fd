#include "server/base/limits.h"

#include <algorithm>

#include <fmt/format.h>
#include <sys/resource.h>

#include "core/base/cgroup.h"
#include "core/base/error.h"

namespace unscatter::server {

Limits Limits::with_defaults(std::uint64_t device_bytes) const {
  Limits all = *this;
  if (max_message_mib == 0) {
    all.max_message_mib =
        16 +
        std::max(64, static_cast<int>(2 * sizeof(float) *
                                      std::max(max_line_samples, max_frame_samples) / kMebibyte));
  }
  if (max_host_mib == 0) {
    all.max_host_mib = max_memory_mib > 0
                           ? max_memory_mib
                           : static_cast<int>(available_memory_bytes() / 2 / kMebibyte);
  }
  if (max_memory_mib == 0) {
    all.max_memory_mib = static_cast<int>(device_bytes / 2 / kMebibyte);
  }

  // The HTTP and probe ports, the GPU's driver, and connections that are just being closed.
  constexpr int kOtherFiles = 320;
  rlimit files{};
  getrlimit(RLIMIT_NOFILE, &files);
  const int allowed = static_cast<int>(std::min<rlim_t>(files.rlim_cur, 1 << 20));
  const int room = std::max(allowed - kOtherFiles, allowed / 4);
  if (max_connections > room) {
    throw InvalidInput(
        fmt::format("--max-connections is {}, but the process may open only {} files; expected at "
                    "most {}, or a higher limit on files",
                    max_connections, allowed, room));
  }
  all.max_connections = max_connections > 0
                            ? max_connections
                            : std::min(room, std::max(4096, 2 * (max_streams + max_jobs)));
  return all;
}

}  // namespace unscatter::server
