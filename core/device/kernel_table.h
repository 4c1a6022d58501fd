#pragma once

#include <algorithm>
#include <span>
#include <stdexcept>
#include <string>
#include <vector>

#include "core/device/pass.h"

namespace unscatter {

/// A pass as one device has compiled it.
template <class Code>
struct CompiledPass {
  const PassKind* kind;
  Code code;
};

/// All that a device has compiled.
template <class Code>
class KernelTable {
 public:
  using Kernels = std::span<const CompiledPass<Code>>;

  KernelTable(std::initializer_list<Kernels> subjects) {
    for (const Kernels kernels : subjects) {
      kernels_.insert(kernels_.end(), kernels.begin(), kernels.end());
    }
  }

  [[nodiscard]] Kernels all() const { return kernels_; }

  [[nodiscard]] std::vector<std::string> names() const {
    std::vector<std::string> names(kernels_.size());
    std::ranges::transform(kernels_, names.begin(), [](auto each) { return each.kind->name; });
    return names;
  }

  const Code& operator[](const Pass& pass) const {
    const auto found = std::ranges::find(kernels_, pass.kind(), &CompiledPass<Code>::kind);
    if (found == kernels_.end()) {
      throw std::logic_error(std::string(pass.kind()->name) + " is not in its subject's PassList");
    }
    return found->code;
  }

 private:
  std::vector<CompiledPass<Code>> kernels_;
};

}  // namespace unscatter
