#include "cpu/engine.h"

#include <fstream>
#include <map>

#include <fmt/format.h>

#include "cpu/line_engine.h"
#include "cpu/walk.h"
#include "cpu/workspace.h"

namespace unscatter::cpu {
namespace {

class CpuEngine final : public Engine {
 public:
  explicit CpuEngine(const EngineOptions& options)
      : instructions_(options.instructions), pool_(options.threads) {}

  [[nodiscard]] DeviceInfo device() const override {
    return {.kind = "cpu",
            .name = fmt::format("{} CPU thread{}, {}", pool_.threads(),
                                pool_.threads() == 1 ? "" : "s", instructions_.name)};
  }

  [[nodiscard]] DeviceMemory probe() const override {
    // Unlike free memory, the available counts the file cache, which gives way.
    std::map<std::string, std::uint64_t> kibibytes;
    std::ifstream table("/proc/meminfo");
    for (std::string name, rest; table >> name >> kibibytes[name];) {
      std::getline(table, rest);
    }
    return {.used_bytes = 1024 * (kibibytes["MemTotal:"] - kibibytes["MemAvailable:"]),
            .total_bytes = 1024 * kibibytes["MemTotal:"]};
  }

  std::unique_ptr<skin::LineEngine> open_lines(const skin::LinePlan& plan) override {
    return make_line_engine(plan, instructions_.lines, pool_);
  }

  std::unique_ptr<skin::BatchFit> open_fit(const skin::LinePlan& plan,
                                           std::span<const float> spectra) override {
    return make_batch_fit(plan, spectra, instructions_.lines, pool_);
  }

  std::unique_ptr<mcml::Walk> open_walk(const mcml::Batch& batch) override {
    return make_walk(batch, instructions_.walk, pool_);
  }

  std::unique_ptr<Workspace> open_workspace(Priority /*priority*/) override {
    return make_workspace(pool_);
  }

 private:
  InstructionSet instructions_;
  ThreadPool pool_;
};

}  // namespace

std::unique_ptr<Engine> make_engine(const EngineOptions& options) {
  return std::make_unique<CpuEngine>(options);
}

}  // namespace unscatter::cpu
