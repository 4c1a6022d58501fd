// What kind of file a path is. Every reader asks here first, so that none misreads another's file.
#pragma once

#include <optional>

#include "formats/text/files.h"

namespace unscatter::formats {

enum class FileKind : std::uint8_t {
  kTable,  ///< Any text that nothing marks as another kind.
  kCube,
  kSpectralLibrary,
  kNifti,
  kNiftiPair,
  kMesh,
  kOtherMesh,
  kMovie,
  kMci,
  kMco,
  kModel,
  kProblem,
  kOptics,
  kWorkbook,
  kArchive,
  kPicture,
  kArrays,
  kBinary,
};

/// `path` if it is named .hdr, or else the .hdr of its name beside it.
std::optional<Path> header_for(const Path& path);

/// By its first bytes, and where they say nothing by its name and its neighbours. A pipe is not
/// read, and so is known by its name alone.
FileKind kind_of(const Path& path);

/// Returns the file's kind, or throws InvalidInput that says what it is and what is wanted. Where
/// nothing marks it as any kind, the reader of the first that is wanted is left to judge it.
FileKind expect_kind(const Path& path, std::initializer_list<FileKind> wanted);

/// Throws InvalidInput that says what the file is, and what to do with it.
[[noreturn]] void refuse_kind(const Path& path, FileKind kind, std::string_view wanted);

}  // namespace unscatter::formats
