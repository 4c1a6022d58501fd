#pragma once

#include <algorithm>
#include <cstring>
#include <list>

#include "core/device/workspace.h"

namespace unscatter::test {

/// The reference for the engines: each pass as it is written, one item at a time and last first.
/// New memory is all NaN.
class PlainWorkspace final : public Workspace {
 public:
  [[nodiscard]] Effort speed() const override { return {.bytes = 1e9, .operations = 1e9}; }

  void run(const Pass& pass, std::int64_t first, std::int64_t count) override {
    std::visit(
        [&](const auto& each) {
          for (std::int64_t item = first + count - 1; item >= first; --item) {
            run_alone(each, item);
          }
        },
        pass);
  }
  void upload(void* device, const void* staged, std::size_t bytes) override {
    copy(device, staged, bytes);
  }
  void download(void* staged, const void* device, std::size_t bytes) override {
    copy(staged, device, bytes);
  }
  void wait(StepObserver& /*observer*/) override {}

 private:
  struct alignas(kAlignment) Line {
    std::array<std::byte, kAlignment> bytes;
  };

  void* allocate_bytes(std::size_t bytes) override {
    return std::memset(blocks_.emplace_back(1 + bytes / kAlignment).data(), 0xFF, bytes);
  }
  void* stage_bytes(std::size_t bytes) override { return allocate_bytes(bytes); }
  void clear_bytes(void* device, std::size_t bytes) override { std::memset(device, 0, bytes); }
  void copy(void* to, const void* from, std::size_t bytes) override {
    std::copy_n(static_cast<const std::byte*>(from), bytes, static_cast<std::byte*>(to));
  }

  std::list<std::vector<Line>> blocks_;
};

}  // namespace unscatter::test
