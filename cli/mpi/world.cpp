// MPI's default handler ends the job on any error, so no call's result needs checking.
#include "cli/mpi/world.h"

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdlib>
#include <thread>

#include <fmt/format.h>
#include <mpi.h>

#include "cli/common/arguments.h"
#include "cli/common/console.h"
#include "core/base/error.h"
#include "core/base/stopwatch.h"

namespace unscatter::cli {
namespace {

constexpr int kTag = 0;

/// Sleeps for a sixteenth of the time waited so far, so that long waits cost little and short ones
/// end soon.
template <class Condition>
void nap_until(Condition is_met) {
  const Stopwatch waiting;
  while (!is_met()) {
    std::this_thread::sleep_for(
        std::chrono::duration<double>(std::clamp(waiting.seconds() / 16, 1e-5, 1e-3)));
  }
}

void wait_for_all_ranks() {
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Ibarrier(MPI_COMM_WORLD, &request);
  nap_until([&] {
    int done = 0;
    MPI_Test(&request, &done, MPI_STATUS_IGNORE);
    return done != 0;
  });
}

std::optional<int> sender(int source) {
  // A probe that finds nothing fetches what has arrived, but reports it only to the next probe.
  for (int attempt = 0; attempt < 2; ++attempt) {
    int found = 0;
    MPI_Status status;
    MPI_Iprobe(source, kTag, MPI_COMM_WORLD, &found, &status);
    if (found != 0) {
      return status.MPI_SOURCE;
    }
  }
  return std::nullopt;
}

int count_of(const auto& list) {
  return static_cast<int>(list.size());
}

}  // namespace

World::World() {
  int provided = 0;
  MPI_Init_thread(nullptr, nullptr, MPI_THREAD_SERIALIZED, &provided);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank_);
  MPI_Comm_size(MPI_COMM_WORLD, &size_);
  if (provided < MPI_THREAD_SERIALIZED) {
    abort(std::runtime_error("this MPI was built without threads; expected MPI_THREAD_SERIALIZED"));
  }
}

World::~World() {
  MPI_Finalize();
}

void World::tell(const std::exception& error) const {
  std::array<char, MPI_MAX_PROCESSOR_NAME> node{};
  int length = 0;
  MPI_Get_processor_name(node.data(), &length);
  say(leads() ? fmt::format("unscatter-mpi: {}", error.what())
              : fmt::format("unscatter-mpi: rank {} on {}: {}", rank_, node.data(), error.what()));
}

void World::abort(const std::exception& error) const {
  tell(error);
  MPI_Abort(MPI_COMM_WORLD, kFailure);
  std::abort();
}

void World::collectively(const std::function<void()>& step) const {
  // As MPI_MINLOC takes them: the least rank wins, and brings its status.
  struct {
    int rank;
    int status;
  } first{.rank = size_, .status = 0};
  std::string message;
  try {
    step();
  } catch (const std::exception& error) {
    const bool bad_input = dynamic_cast<const InvalidInput*>(&error) != nullptr;
    first = {.rank = rank_, .status = bad_input ? kBadInput : kFailure};
    message = error.what();
  }
  wait_for_all_ranks();
  MPI_Allreduce(MPI_IN_PLACE, &first, 1, MPI_2INT, MPI_MINLOC, MPI_COMM_WORLD);
  if (first.rank == rank_) {
    tell(std::runtime_error(message));
  }
  if (first.rank < size_) {
    throw CollectiveFailure{first.status};
  }
}

int World::neighbours_with(int number) const {
  MPI_Comm node = MPI_COMM_NULL;
  MPI_Comm alike = MPI_COMM_NULL;
  MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, rank_, MPI_INFO_NULL, &node);
  MPI_Comm_split(node, number, rank_, &alike);
  int count = 0;
  MPI_Comm_size(alike, &count);
  MPI_Comm_free(&alike);
  MPI_Comm_free(&node);
  return count;
}

void World::broadcast_bytes(std::span<std::byte> bytes) {
  MPI_Bcast(bytes.data(), count_of(bytes), MPI_BYTE, 0, MPI_COMM_WORLD);
}

void World::gather_bytes(std::span<const std::byte> own, std::span<std::byte> all) {
  MPI_Gather(own.data(), count_of(own), MPI_BYTE, all.data(), count_of(own), MPI_BYTE, 0,
             MPI_COMM_WORLD);
}

void World::sum_to_leader(std::span<std::uint64_t> words) const {
  MPI_Reduce(leads() ? MPI_IN_PLACE : words.data(), leads() ? words.data() : nullptr,
             count_of(words), MPI_UINT64_T, MPI_SUM, 0, MPI_COMM_WORLD);
}

void World::ask(std::span<std::uint64_t> answer) {
  MPI_Send(nullptr, 0, MPI_BYTE, 0, kTag, MPI_COMM_WORLD);
  nap_until([] { return sender(0).has_value(); });
  MPI_Recv(answer.data(), count_of(answer), MPI_UINT64_T, 0, kTag, MPI_COMM_WORLD,
           MPI_STATUS_IGNORE);
}

std::optional<int> World::next_to_ask() {
  const std::optional<int> rank = sender(MPI_ANY_SOURCE);
  if (rank) {
    MPI_Recv(nullptr, 0, MPI_BYTE, *rank, kTag, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  }
  return rank;
}

void World::answer(int rank, std::span<const std::uint64_t> answer) {
  MPI_Send(answer.data(), count_of(answer), MPI_UINT64_T, rank, kTag, MPI_COMM_WORLD);
}

}  // namespace unscatter::cli
