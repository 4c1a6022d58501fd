#pragma once

#include <algorithm>
#include <cstring>
#include <list>

#include "core/device/kernel_table.h"
#include "core/device/workspace.h"

namespace unscatter::test {

/// The reference for the engines: each pass as it is written, one item at a time and last first.
/// New memory is all NaN.
class PlainWorkspace final : public Workspace {
 public:
  template <class... Kinds>
  explicit PlainWorkspace(PassList<Kinds...> /*passes*/)
      : kernels_{std::array{CompiledPass<Code>{&kKindOf<Kinds>, run_item<Kinds>}...}} {}

  [[nodiscard]] Hardware hardware() const override { return {1e9, 1e9, 1, 1}; }

  void run(const Pass& pass, std::int64_t first, std::int64_t count) override {
    for (std::int64_t item = first + count - 1; item >= first; --item) {
      kernels_[pass](pass.get(), item);
    }
  }
  void follow(const Workspace& /*earlier*/) override {}
  void wait(StepObserver& /*observer*/) override {}

 private:
  using Code = void (*)(const void* pass, std::int64_t item);

  template <class Kind>
  static void run_item(const void* pass, std::int64_t item) {
    run_alone(*static_cast<const Kind*>(pass), item);
  }

  struct alignas(kAlignment) Line {
    std::array<std::byte, kAlignment> bytes;
  };

  void* allocate_bytes(std::size_t bytes) override {
    return std::memset(blocks_.emplace_back(1 + bytes / kAlignment).data(), 0xFF, bytes);
  }
  void* stage_bytes(void* /*device*/, std::size_t bytes) override { return allocate_bytes(bytes); }
  void start_copy(const char* /*step*/, void* to, const void* from, std::size_t bytes) override {
    copy(to, from, bytes);
  }
  void fill_bytes(void* device, std::size_t bytes, std::uint8_t byte) override {
    std::memset(device, byte, bytes);
  }
  void copy(void* to, const void* from, std::size_t bytes) override {
    std::copy_n(static_cast<const std::byte*>(from), bytes, static_cast<std::byte*>(to));
  }

  KernelTable<Code> kernels_;
  std::list<std::vector<Line>> blocks_;
};

}  // namespace unscatter::test
