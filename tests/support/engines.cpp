#include "tests/support/engines.h"

#include <cstdlib>
#include <cstring>

#include "core/base/error.h"
#include "cpu/engine.h"
#include "gpu/engine.h"
#include "tests/support/model_spectra.h"

namespace unscatter::test {

std::vector<std::string> all_engines() {
  std::vector<std::string> names = {"cuda"};
  for (const cpu::InstructionSet& set : cpu::instruction_sets()) {
    names.push_back(set.name);
  }
  return names;
}

std::vector<std::string> main_engines() {
  return {"cuda", cpu::instruction_sets().front().name};
}

void EngineTest::SetUp() {
  for (const cpu::InstructionSet& set : cpu::instruction_sets()) {
    if (set.name == GetParam()) {
      engine_ = cpu::make_engine({.instructions = set});
      return;
    }
  }
  try {
    engine_ = gpu::make_engine();
  } catch (const DeviceError& error) {
    ASSERT_EQ(std::getenv("UNSCATTER_REQUIRE_GPU"), nullptr) << error.what();
    GTEST_SKIP() << "no GPU: " << error.what();
  }
}

skin::LinePlan plan(const skin::LineSettings& settings) {
  return skin::plan_lines(settings, tables());
}

Inverted invert(Engine& engine, const skin::LinePlan& plan, const void* samples,
                const Calibration* calibration) {
  skin::LineEngine lines(engine, plan);
  if (calibration != nullptr) {
    lines.calibrate(*calibration, plan.saturation_level);
  }
  std::memcpy(lines.input(0).data(), samples, plan.format.bytes());
  lines.start(0);
  return finish(lines, 0, plan);
}

Inverted finish(skin::LineEngine& lines, int slot, const skin::LinePlan& plan) {
  StepLog log;
  const float* block = reinterpret_cast<const float*>(lines.finish(slot, log).flags());
  return {.format = plan.format,
          .layout = plan.layout,
          .block = {block, block + plan.layout.words(plan.format.pixels)}};
}

}  // namespace unscatter::test
