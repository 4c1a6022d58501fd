#include "gpu/engine.h"

#include <string>

#include "core/error.h"
#include "gpu/line_engine.h"
#include "gpu/line_kernels.h"
#include "gpu/runtime.h"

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
    load_line_kernels();
  }

  [[nodiscard]] DeviceInfo device() const override { return {.kind = "cuda", .name = name_}; }

  std::unique_ptr<skin::LineEngine> open_lines(const skin::LinePlan& plan) override {
    return make_line_engine(plan);
  }

 private:
  std::string name_;
};

}  // namespace

std::unique_ptr<Engine> make_engine() {
  return std::make_unique<CudaEngine>();
}

}  // namespace unscatter::gpu
