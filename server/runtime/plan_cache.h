#pragma once

#include <algorithm>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "core/skin/line_plan.h"

namespace unscatter::server {

/// Keeps the plans of the last few fits, since making one takes a hundred times as long as fitting
/// a spectrum. Thread-safe.
class PlanCache {
 public:
  using Plan = std::shared_ptr<const skin::LinePlan>;

  /// `key` stands for all that `make` depends on. It is called without a lock.
  template <class Make>
  Plan plan_for(const std::string& key, Make make) {
    constexpr std::size_t kKept = 16;
    std::unique_lock lock(mutex_);
    if (const auto found = std::ranges::find(entries_, key, &Entry::key); found != entries_.end()) {
      std::rotate(found, found + 1, entries_.end());
      return entries_.back().plan;
    }
    lock.unlock();
    Plan plan = std::make_shared<const skin::LinePlan>(make());
    lock.lock();
    entries_.push_back({key, plan});
    if (entries_.size() > kKept) {
      entries_.erase(entries_.begin());
    }
    return plan;
  }

 private:
  struct Entry {
    std::string key;
    Plan plan;
  };

  std::mutex mutex_;
  std::vector<Entry> entries_;  ///< The last used comes last.
};

}  // namespace unscatter::server
