// Where a long Monte Carlo job has got to. docs/scaling.md gives the layout.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "core/mcml/batch.h"
#include "formats/mcml/mci.h"

namespace unscatter::formats {

/// The order of a batch's tallies, their units, and where mcml::photons_in cuts belong to it too.
inline constexpr std::uint64_t kCheckpointVersion = 4;

struct Checkpoint {
  std::uint64_t version = kCheckpointVersion;  ///< An earlier one's tallies need `upgrade`.
  std::uint64_t input = 0;                     ///< The `fingerprint` of the job's runs.
  std::uint64_t seed = 0;
  double seconds = 0;  ///< Spent so far.

  /// The runs before this are finished, and `finished` is the JSON that reports them.
  std::uint64_t first_run = 0;
  std::string finished = "[]";

  /// The round of the runs from `first_run` on that are being walked.
  std::vector<mcml::Assignment> round;
  std::uint64_t position = 0;          ///< In that round, as mcml::Range measures it.
  std::vector<std::uint64_t> tallies;  ///< Of those runs, up to that position.

  /// For mcml::Batch. A job that began with version 1 leaves all clear layers on top out of the
  /// diffuse reflectance.
  int specular_layers = 1;
};

/// Of all that decides the runs' results but the seed. It is the same in every release.
std::uint64_t fingerprint(std::span<const MciRun> runs);

/// Brings the tallies of `batch` into this version's order, and gives its runs their shares of the
/// gap. Throws InvalidInput if they are not that batch's.
void upgrade(Checkpoint& checkpoint, const mcml::Batch& batch);

std::string format_checkpoint(const Checkpoint& checkpoint);

/// `contents` and their checksum, which is how a checkpoint ends.
std::string with_checksum(std::string contents);

/// Throws InvalidInput for another kind of file, a later version, or any damage.
Checkpoint parse_checkpoint(std::string_view bytes);

/// The same, with the file's name in its errors.
Checkpoint read_checkpoint(const Path& path);

/// Whatever stops the machine, the file is then either as it was or all of this.
void write_checkpoint(const Path& path, const Checkpoint& checkpoint);

}  // namespace unscatter::formats
