#pragma once

#include <memory>
#include <string>
#include <vector>

#include <gtest/gtest.h>

#include "core/engine.h"
#include "core/skin/line_engine.h"

namespace unscatter::test {

/// "cuda", and the name of each instruction set that this processor has.
std::vector<std::string> all_engines();

/// "cuda", and the best instruction set.
std::vector<std::string> main_engines();

/// Runs a test on each engine of its suite. Without a GPU, "cuda" is skipped, or fails if the
/// variable UNSCATTER_REQUIRE_GPU is set.
class EngineTest : public testing::TestWithParam<std::string> {
 protected:
  void SetUp() override;

  std::shared_ptr<Engine> engine_;
};

inline std::string engine_name(const testing::TestParamInfo<std::string>& info) {
  return info.param;
}

/// A copy of one line's results.
struct Inverted {
  LineFormat format;
  skin::ResultLayout layout;
  std::vector<float> block;

  skin::FitResult result() { return {block.data(), format.pixels, layout}; }
};

skin::LinePlan plan(const skin::LineSettings& settings);

Inverted finish(skin::LineEngine& lines, int slot, const skin::LinePlan& plan);

/// Sends one line through a new stream.
Inverted invert(Engine& engine, const skin::LinePlan& plan, const void* samples,
                const Calibration* calibration = nullptr);

inline void run_to_the_end(Job& job, Slice slice = {0.008, 0.008}) {
  Unobserved nobody;
  while (!job.advance(slice, nobody)) {
  }
}

/// Remembers the steps that it is told of.
struct StepLog final : StepObserver {
  void record(std::string_view step, double seconds) override { steps.emplace_back(step, seconds); }

  std::vector<std::pair<std::string, double>> steps;
};

}  // namespace unscatter::test
