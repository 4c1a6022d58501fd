#include "cli/mpi/placement.h"

#include <algorithm>
#include <cstdlib>

#include <sched.h>

#include "core/base/parallel.h"

namespace unscatter::cli {
namespace {

/// From Open MPI's, MPICH's or Slurm's launcher. Slurm's is last: under mpirun it is the daemon's.
std::size_t local_rank() {
  for (const char* name : {"OMPI_COMM_WORLD_LOCAL_RANK", "MPI_LOCALRANKID", "SLURM_LOCALID"}) {
    if (const char* value = std::getenv(name)) {
      return std::strtoul(value, nullptr, 10);
    }
  }
  return 0;
}

}  // namespace

void claim_gpu(const std::string& device) {
  constexpr const char* kVisible = "CUDA_VISIBLE_DEVICES";
  // With SLURM_GPUS_PER_TASK, Slurm shows each task only its own GPUs.
  const bool takes_any = device == "cuda" || std::getenv("SLURM_GPUS_PER_TASK") != nullptr;
  setenv(kVisible, own_gpu(std::getenv(kVisible), local_rank(), takes_any).c_str(), 1);
}

int share_of_cores(const World& world) {
  // Launchers bind ranks to identical or disjoint sets of cores, so the first core names the set.
  cpu_set_t allowed{};
  sched_getaffinity(0, sizeof allowed, &allowed);
  int first = 0;
  while (first < CPU_SETSIZE && !CPU_ISSET(first, &allowed)) {
    ++first;
  }
  return std::max(1, available_cores() / world.neighbours_with(first));
}

}  // namespace unscatter::cli
