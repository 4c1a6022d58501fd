#include "gpu/engine.h"

#include <string>

#include "core/base/error.h"
#include "gpu/line_engine.h"
#include "gpu/line_kernels.h"
#include "gpu/noise_filter.h"
#include "gpu/runtime.h"
#include "gpu/stream_memory.h"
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

    load_line_kernels();
    load_filter_kernels();
    load_pass_kernels();
    walk_device_ = {.resident_blocks = load_walk_kernel() * properties.multiProcessorCount,
                    .cycles_per_second = 1e3 * kilohertz};
    StreamMemory::keep_a_reserve();
  }

  [[nodiscard]] DeviceInfo device() const override { return {.kind = "cuda", .name = name_}; }

  [[nodiscard]] DeviceMemory probe() const override {
    // Any call on a context reports its sticky error, and this one waits for nothing.
    std::size_t free = 0;
    std::size_t total = 0;
    check(cudaMemGetInfo(&free, &total), "probing the GPU");
    return {.used_bytes = total - free, .total_bytes = total};
  }

  std::unique_ptr<skin::LineEngine> open_lines(const skin::LinePlan& plan) override {
    return make_line_engine(plan);
  }

  std::unique_ptr<skin::BatchFit> open_fit(const skin::LinePlan& plan,
                                           std::span<const float> spectra) override {
    return make_batch_fit(plan, spectra);
  }

  std::unique_ptr<mcml::Walk> open_walk(const mcml::Batch& batch) override {
    return make_walk(batch, walk_device_);
  }

  std::unique_ptr<Workspace> open_workspace(Priority priority) override {
    return make_workspace(priority);
  }

 private:
  std::string name_;
  WalkDevice walk_device_{};
};

}  // namespace

std::unique_ptr<Engine> make_engine() {
  return std::make_unique<CudaEngine>();
}

}  // namespace unscatter::gpu
