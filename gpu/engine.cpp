#include "gpu/engine.h"

#include <string>

#include "core/base/error.h"
#include "gpu/runtime.h"
#include "gpu/walk.h"
#include "gpu/walk_kernel.h"
#include "gpu/workspace.h"

namespace unscatter::gpu {
namespace {

class CudaEngine final : public Engine {
 public:
  CudaEngine() {
    int devices = 0;
    const cudaError_t found = cudaGetDeviceCount(&devices);
    if (found == cudaErrorInsufficientDriver) {
      throw DeviceError("the NVIDIA driver is missing, or older than CUDA " +
                        std::to_string(CUDART_VERSION / 1000) + " needs");
    }
    check(found, "looking for a GPU");
    cudaDeviceProp properties{};
    check(cudaGetDeviceProperties(&properties, 0), "reading the GPU's properties");
    name_ = std::data(properties.name);
    int kilohertz = 0;
    check(cudaDeviceGetAttribute(&kilohertz, cudaDevAttrClockRate, 0), "reading the GPU's clock");

    for (const CompiledPass<Code>& kernel : kernels_.all()) {
      kernel.code.load();
    }
    walk_device_ = {.resident_blocks = load_walk_kernel() * properties.multiProcessorCount,
                    .cycles_per_second = 1e3 * kilohertz};
    CudaWorkspace::keep_a_reserve(kernels_);
  }

  [[nodiscard]] DeviceInfo info() const override { return {.kind = "cuda", .name = name_}; }

  [[nodiscard]] std::vector<std::string> kernel_names() const override {
    std::vector<std::string> names = kernels_.names();
    names.emplace_back(mcml::Walk::kName);
    return names;
  }

  [[nodiscard]] DeviceMemory probe() const override {
    // Any call on a context reports its sticky error, and this one waits for nothing.
    std::size_t free = 0;
    std::size_t total = 0;
    check(cudaMemGetInfo(&free, &total), "probing the GPU");
    return {.used_bytes = total - free, .total_bytes = total};
  }

  std::unique_ptr<mcml::Walk> open_walk(const mcml::Batch& batch) override {
    return make_walk(batch, walk_device_, kernels_);
  }

  std::unique_ptr<Workspace> open_workspace(Priority priority) override {
    return std::make_unique<CudaWorkspace>(kernels_, priority);
  }

 private:
  KernelTable<Code> kernels_{skin_kernels(), imaging_kernels(), ordinates_kernels(),
                             droplets_kernels(), superres_kernels()};
  std::string name_;
  WalkDevice walk_device_{};
};

}  // namespace

std::unique_ptr<Engine> make_engine() {
  return std::make_unique<CudaEngine>();
}

}  // namespace unscatter::gpu
