// The only wrapper around MPI's calls.
#pragma once

#include <cstdint>
#include <exception>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace unscatter::cli {

/// Thrown on every rank when one has failed, and has said why.
struct CollectiveFailure {
  int status;
};

/// The ranks of this job, of which rank 0 leads. Any thread may use it, but only one at a time.
///
/// MPI's own waits spin, which would take a core from a rank that is still working. `collectively`
/// and `ask` sleep instead, so they come first wherever a wait may be long.
class World {
 public:
  World();
  ~World();
  World(const World&) = delete;
  World& operator=(const World&) = delete;

  [[nodiscard]] int rank() const { return rank_; }
  [[nodiscard]] int size() const { return size_; }
  [[nodiscard]] bool leads() const { return rank_ == 0; }

  // Every rank makes each of these calls, in the same order.

  /// Runs `step`. If it throws on any ranks, the first of them tells the user, and all throw
  /// JointFailure. `step` must not use the World.
  void collectively(const std::function<void()>& step) const;

  /// How many ranks on this node pass the same number, this one included.
  [[nodiscard]] int neighbours_with(int number) const;

  /// Gives every rank the leader's list or text.
  template <class List>
  void broadcast(List& list) const {
    std::uint64_t length = list.size();
    broadcast_bytes(std::as_writable_bytes(std::span(&length, 1)));
    list.resize(length);
    broadcast_bytes(std::as_writable_bytes(std::span(list)));
  }

  /// Every rank's value, on the leader. Empty on the other ranks.
  template <class Value>
  [[nodiscard]] std::vector<Value> gather(const Value& value) const {
    std::vector<Value> all(leads() ? size_ : 0);
    gather_bytes(std::as_bytes(std::span(&value, 1)), std::as_writable_bytes(std::span(all)));
    return all;
  }

  /// Adds the other ranks' words to the leader's.
  void sum_to_leader(std::span<std::uint64_t> words) const;

  // A rank asks, and the leader answers.

  /// Returns when the answer has come.
  static void ask(std::span<std::uint64_t> answer);
  /// A rank that has asked, if there is one.
  static std::optional<int> next_to_ask();
  static void answer(int rank, std::span<const std::uint64_t> answer);

  /// For a failure that the other ranks cannot be told of: says why, and ends them all.
  [[noreturn]] void abort(const std::exception& error) const;

 private:
  static void broadcast_bytes(std::span<std::byte> bytes);
  static void gather_bytes(std::span<const std::byte> own, std::span<std::byte> all);
  void tell(const std::exception& error) const;

  int rank_ = 0;
  int size_ = 1;
};

}  // namespace unscatter::cli
