#pragma once
// What an engine allocates on its device for a plan, so that it can be admitted beforehand.

#include <cstdint>
#include <span>
#include <tuple>

#include "core/skin/line_engine.h"
#include "core/skin/line_plan.h"

namespace unscatter::skin {

inline std::uint64_t table_bytes(const LinePlan& plan) {
  std::uint64_t bytes = 0;
  std::ignore = plan.work<1>([&](const auto& table) {
    bytes += std::span(table).size_bytes();
    return table.data();
  });
  return bytes;
}

inline std::uint64_t stream_bytes(const LinePlan& plan) {
  const LineFormat& format = plan.format;
  std::uint64_t slot = format.bytes() + (sizeof(float) * plan.layout.words(format.pixels));
  std::uint64_t shared = table_bytes(plan) + (sizeof(SampleCalibration) * format.samples());
  if (const std::uint64_t bands = plan.filter_bands.size(); bands > 0) {
    slot += sizeof(float) * FilteredLine::words(format);
    shared += (sizeof(float) * bands * (format.pixels + (NoiseFilter::kSlices * bands))) +
              (sizeof(double) * bands * bands);
  }
  return shared + (LineEngine::kSlots * slot);
}

inline std::uint64_t batch_bytes(const LinePlan& plan, std::uint64_t samples) {
  return table_bytes(plan) +
         (sizeof(float) * (samples + plan.layout.words(samples / plan.format.bands)));
}

}  // namespace unscatter::skin
