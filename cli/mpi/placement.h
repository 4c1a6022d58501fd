// Which device a rank computes on.
#pragma once

#include <string>

#include "cli/mpi/world.h"
#include "core/base/text.h"

namespace unscatter::cli {

/// What a rank keeps of CUDA_VISIBLE_DEVICES, which is null if it is not set. CUDA takes an empty
/// text, or a number that no GPU has, as leaving none.
inline std::string own_gpu(const char* visible, std::size_t local_rank, bool may_share) {
  if (visible == nullptr) {
    return std::to_string(local_rank);
  }
  const std::vector<std::string_view> gpus = split(visible, ", ");
  const bool gets_one = local_rank < gpus.size() || (may_share && !gpus.empty());
  return gets_one ? std::string(gpus[local_rank % gpus.size()]) : "";
}

/// Hides all of the node's GPUs but this rank's. It must come before the World, since a CUDA-aware
/// MPI initialises CUDA, and CUDA looks for its devices only once.
void claim_gpu(const std::string& device);

/// This rank's share of the cores that it may use. Every rank must call it.
int share_of_cores(const World& world);

}  // namespace unscatter::cli
