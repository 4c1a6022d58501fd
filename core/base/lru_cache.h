#pragma once

#include <algorithm>
#include <memory>
#include <mutex>
#include <vector>

namespace unscatter {

/// Keeps the few values that were used last, where making one takes long. Thread-safe.
template <class Key, class Value>
class LruCache {
 public:
  explicit LruCache(std::size_t capacity) : capacity_(capacity) {}

  /// `key` stands for all that `make()` depends on. While that runs, only callers with the same key
  /// wait. If it throws, the next of them tries again.
  template <class Make>
  std::shared_ptr<const Value> get(const Key& key, Make make) {
    const std::shared_ptr<Entry> entry = entry_for(key);
    const std::scoped_lock lock(entry->making);
    if (!entry->value) {
      entry->value = std::make_shared<const Value>(make());
    }
    return entry->value;
  }

 private:
  struct Entry {
    Key key;
    std::mutex making;
    std::shared_ptr<const Value> value;
  };

  std::shared_ptr<Entry> entry_for(const Key& key) {
    const std::scoped_lock lock(mutex_);
    const auto found = std::ranges::find(entries_, key, &Entry::key);
    if (found != entries_.end()) {
      std::rotate(found, found + 1, entries_.end());
      return entries_.back();
    }
    if (entries_.size() == capacity_) {
      entries_.erase(entries_.begin());
    }
    entries_.push_back(std::make_shared<Entry>());
    entries_.back()->key = key;
    return entries_.back();
  }

  std::size_t capacity_;
  std::mutex mutex_;
  std::vector<std::shared_ptr<Entry>> entries_;  ///< The last used comes last.
};

}  // namespace unscatter
