#pragma once

#include <array>
#include <chrono>
#include <memory>
#include <mutex>
#include <vector>

#include "core/base/error.h"
#include "core/base/parallel.h"

namespace unscatter {

/// Keeps the few values that were used last, where making one takes long. Thread-safe.
template <class Key, class Value>
class LruCache {
 public:
  explicit LruCache(std::size_t capacity) : capacity_(capacity) {}

  /// `key` stands for all that `make()` depends on. While that runs, only callers with the same key
  /// wait, and a camera never waits for a job. If it throws, nothing is kept or pushed out, and the
  /// next of them tries again.
  template <class Make>
  std::shared_ptr<const Value> get(const Key& key, Make make) {
    const std::shared_ptr<Entry> entry = entry_for(key);
    const BatchPreparation* batch = BatchPreparation::current();
    std::unique_lock making(entry->making[batch != nullptr ? 1 : 0], std::defer_lock);
    while (!value_of(*entry) && !making.try_lock_until(std::chrono::system_clock::now() +
                                                       std::chrono::milliseconds(5))) {
      if (batch != nullptr && batch->cancelled()) {
        throw Cancelled();
      }
    }
    std::shared_ptr<const Value> value = value_of(*entry);
    // Unlike make_shared, this takes a value that cannot be moved.
    value = value ? value : std::shared_ptr<const Value>(new Value(make()));
    keep(entry, value);
    return value;
  }

 private:
  struct Entry {
    Key key;
    std::array<std::timed_mutex, 2> making;  ///< For cameras, and for jobs.
    std::shared_ptr<const Value> value;
  };

  std::shared_ptr<const Value> value_of(const Entry& entry) {
    const std::scoped_lock lock(mutex_);
    return entry.value;
  }

  std::shared_ptr<Entry> entry_for(const Key& key) {
    const std::scoped_lock lock(mutex_);
    std::erase_if(known_, [](const auto& each) { return each.expired(); });
    for (const std::weak_ptr<Entry>& each : known_) {
      if (std::shared_ptr<Entry> entry = each.lock(); entry && entry->key == key) {
        return entry;
      }
    }
    auto entry = std::make_shared<Entry>();
    entry->key = key;
    known_.push_back(entry);
    return entry;
  }

  void keep(const std::shared_ptr<Entry>& entry, const std::shared_ptr<const Value>& value) {
    const std::scoped_lock lock(mutex_);
    entry->value = value;
    std::erase(kept_, entry);
    kept_.push_back(entry);
    if (kept_.size() > capacity_) {
      kept_.erase(kept_.begin());
    }
  }

  std::size_t capacity_;
  std::mutex mutex_;
  std::vector<std::shared_ptr<Entry>> kept_;  ///< The last used comes last.
  std::vector<std::weak_ptr<Entry>> known_;   ///< Those, and the ones that are being made.
};

}  // namespace unscatter
