#pragma once

#include <memory>
#include <vector>

#include "core/base/parallel.h"
#include "core/imaging/noise_filter.h"
#include "core/skin/line_plan.h"

namespace unscatter::cpu {

/// One stream's NoiseFilter, on the pool.
class LineFilter {
 public:
  LineFilter(const skin::LinePlan& plan, ThreadPool& pool);

  /// Lines come in the camera's order. The result is valid until the next call.
  FilteredLine run(const CalibratedLine& line, StepObserver& observer);

 private:
  /// Owns arrays of any type.
  class Memory {
   public:
    template <class Element>
    Element* copy_of(std::vector<Element> elements) {
      const auto block = std::make_shared<std::vector<Element>>(std::move(elements));
      blocks_.push_back(block);
      return block->data();
    }
    template <class Element>
    Element* zeros(std::size_t count) {
      return copy_of(std::vector<Element>(count));
    }

   private:
    std::vector<std::shared_ptr<void>> blocks_;
  };

  ThreadPool* pool_;
  Memory memory_;
  NoiseFilter filter_;
  FilteredLine filtered_;
};

}  // namespace unscatter::cpu
