#include "formats/kinds/file_kind.h"

#include <algorithm>
#include <array>
#include <optional>

#include <fmt/format.h>

#include "formats/text/encoding.h"
#include "formats/text/toml.h"

namespace unscatter::formats {
namespace {

using namespace std::string_view_literals;
using enum FileKind;

struct Description {
  std::string_view name;
  std::string_view advice;
};

/// In the order of the kinds.
constexpr auto kDescriptions = std::to_array<Description>({
    {"a table of text", ""},
    {"an ENVI cube", "`unscatter invert` maps it"},
    {"an ENVI spectral library", "`unscatter fit` reads it"},
    {"a NIfTI image", "`unscatter superres` reads it"},
    {"a NIfTI or Analyze pair", "`unscatter superres` reads it"},
    {"a mesh in the format of Gmsh, TetGen, NIRFAST or MMC", "`unscatter ordinates` reads it"},
    {"a mesh in a format that is not read",
     "Those that are read are Gmsh's .msh, TetGen's .node and .ele, NIRFAST's .node and .elem, and "
     "MMC's .dat; `meshio convert -o gmsh22` writes the first"},
    {"an AVI movie", "`unscatter droplet movie` reads it"},
    {"an MCML input", "`unscatter mcml` runs it"},
    {"an output of MCML", "Its input ends in .mci"},
    {"a model file", "--model takes it"},
    {"a problem file", "`unscatter ordinates` takes it"},
    {"an optics file", "`unscatter droplet` takes it"},
    {"a workbook", "Save the sheet as CSV"},
    {"a compressed archive", "Unpack it"},
    {"a picture or a document", ""},
    {"a file of arrays from NumPy, MATLAB, HDF5, TIFF or TIVITA",
     "`unscatter invert` maps a cube in it, and the Python client takes any array"},
    {"a binary file, such as an instrument's own", "Export it from the program that wrote it"},
});
static_assert(kDescriptions.size() == static_cast<std::size_t>(kBinary) + 1);

constexpr auto kSignatures =
    std::to_array<std::pair<std::string_view, FileKind>>({{"\xD0\xCF\x11\xE0", kWorkbook},
                                                          {"\x89PNG", kPicture},
                                                          {"\xFF\xD8\xFF", kPicture},
                                                          {"II*\0"sv, kArrays},
                                                          {"II+\0"sv, kArrays},
                                                          {"MM\0*"sv, kArrays},
                                                          {"MM\0+"sv, kArrays},
                                                          {"%PDF", kPicture},
                                                          {"\x93NUMPY", kArrays},
                                                          {"\x89HDF", kArrays},
                                                          {"MATLAB 5.0 MAT", kArrays},
                                                          {"MATLAB 7.3 MAT", kArrays},
                                                          {"$MeshFormat", kMesh},
                                                          {"# vtk ", kOtherMesh},
                                                          {"MeshVersionFormatted", kOtherMesh}});

constexpr auto kEndings =
    std::to_array<std::pair<std::string_view, FileKind>>({{"*.nii", kNifti},
                                                          {"*.nii.gz", kNifti},
                                                          {"*.msh", kMesh},
                                                          {"*.node", kMesh},
                                                          {"*.ele", kMesh},
                                                          {"*.elem", kMesh},
                                                          {"*.region", kMesh},
                                                          {"*.vtk", kOtherMesh},
                                                          {"*.vtu", kOtherMesh},
                                                          {"*.stl", kOtherMesh},
                                                          {"*.ply", kOtherMesh},
                                                          {"*.avi", kMovie},
                                                          {"*.mci", kMci},
                                                          {"*.mco", kMco},
                                                          {"*.npz", kArrays}});

std::string first_bytes(const Path& path, std::size_t count = 4096) {
  std::error_code ignored;
  std::string bytes(is_regular_file(path, ignored) ? count : 0, 0);
  std::ifstream stream;
  if (!bytes.empty()) {
    stream.open(path, std::ios::binary);
  }
  bytes.resize(stream.read(bytes.data(), std::ssize(bytes)).gcount());
  return bytes;
}

/// Text has no control characters to speak of, though some instruments pad theirs with zeros.
bool is_binary(std::string_view start) {
  const std::string text = decode_text(start);
  const auto count = [&](char low, char high) {
    return std::ranges::count_if(text, [&](char byte) { return byte >= low && byte <= high; });
  };
  return 100 * (count(1, 8) + count(14, 31)) > std::ssize(text) ||
         2 * count(0, 0) > std::ssize(text);
}

FileKind kind_of_header(const Path& header) {
  const std::string start = first_bytes(header, 1 << 16);
  // Its first four bytes give its size, 348 or 540, in either order.
  if (is_any_of(start.substr(0, 4),
                {"\x5C\x01\0\0"sv, "\0\0\x01\x5C"sv, "\x1C\x02\0\0"sv, "\0\0\x02\x1C"sv})) {
    return kNiftiPair;
  }
  const std::string text = lower_case(decode_text(start));
  return std::ranges::any_of(split(text, "\n"),
                             [](std::string_view line) {
                               return matches("file*type*=*spectral library*", trim(line));
                             })
             ? kSpectralLibrary
             : kCube;
}

/// By the keys that only such a file has. Nothing if it has none of them.
std::optional<FileKind> kind_of_toml(const Path& path) {
  const std::string text = decode_text(first_bytes(path, kMaxTomlBytes));
  const toml::table root = in_context(path.string(), [&] { return parse_toml(text); });
  const auto has = [&](std::initializer_list<std::string_view> keys) {
    return std::ranges::any_of(keys, [&](std::string_view key) { return root.contains(key); });
  };
  if (has({"mesh_unit", "region"})) {
    return kProblem;
  }
  if (has({"preset", "surface"})) {
    return kOptics;
  }
  return has({"skin", "parameters", "priors", "window_nm", "noise_sd", "chromophores", "probe"})
             ? std::optional(kModel)
             : std::nullopt;
}

std::optional<FileKind> kind_by_signature_or_ending(const std::string& start,
                                                    const std::string& name) {
  for (const auto& [signature, kind] : kSignatures) {
    if (start.starts_with(signature)) {
      return kind;
    }
  }
  if (matches("RIFF*AVI *", start.substr(0, 12))) {
    return kMovie;
  }
  for (const auto& [ending, kind] : kEndings) {
    if (matches(ending, name)) {
      return kind;
    }
  }
  if (start.starts_with("PK\x03\x04") || start.starts_with("\x1F\x8B\x08")) {
    return is_any_of(name, {"*.zip", "*gz"}) ? kArchive : kWorkbook;
  }
  return std::nullopt;
}

std::optional<FileKind> marked_kind(const Path& path) {
  const std::string start = first_bytes(path);
  const std::string name = lower_case(path.filename().string());
  if (const std::optional<FileKind> kind = kind_by_signature_or_ending(start, name)) {
    return kind;
  }
  if (name.ends_with(".toml")) {
    return kind_of_toml(path);
  }
  // A cube's data may have any name, but notes and spectra often lie beside it under its own.
  const bool is_text = !start.empty() && !is_binary(start);
  const bool is_table = is_text && start.find_first_of("\r\n") != std::string::npos;
  if (const auto header = header_for(path); header && (*header == path || !is_table)) {
    return kind_of_header(*header);
  }
  if (start.starts_with("ENVI\n") || start.starts_with("ENVI\r")) {
    return kind_of_header(path);
  }
  // TIVITA's third size is that of its 100 bands.
  if (name.ends_with(".dat") && start.size() >= 12 && start.substr(8, 4) == "\0\0\0\x64"sv) {
    return kArrays;
  }
  const auto has_twin = [&](const char* kind) {
    return exists(path.parent_path() / (kind + path.filename().string().substr(4)));
  };
  if ((start.empty() && exists(Path(path).concat(".node"))) ||
      (matches("node_*.dat", name) && has_twin("elem")) ||
      (matches("elem_*.dat", name) && has_twin("node"))) {
    return kMesh;
  }
  return is_text || start.empty() ? std::nullopt : std::optional(kBinary);
}

}  // namespace

std::optional<Path> header_for(const Path& path) {
  if (lower_case(path.extension().string()) == ".hdr") {
    return path;
  }
  std::error_code ignored;
  for (const char* extension : {".hdr", ".HDR"}) {
    for (const Path& candidate :
         {Path(path) += extension, Path(path).replace_extension(extension)}) {
      if (is_regular_file(candidate, ignored)) {
        return candidate;
      }
    }
  }
  return std::nullopt;
}

FileKind kind_of(const Path& path) {
  return marked_kind(path).value_or(lower_case(path.extension().string()) == ".toml" ? kModel
                                                                                     : kTable);
}

FileKind expect_kind(const Path& path, std::initializer_list<FileKind> wanted) {
  const FileKind kind = marked_kind(path).value_or(*wanted.begin());
  if (std::ranges::count(wanted, kind) == 0) {
    open_input(path);  // A file that is not there gets the plainer message.
    refuse_kind(path, kind, kDescriptions[static_cast<std::size_t>(*wanted.begin())].name);
  }
  return kind;
}

void refuse_kind(const Path& path, FileKind kind, std::string_view wanted) {
  const auto [name, advice] = kDescriptions[static_cast<std::size_t>(kind)];
  throw InvalidInput(fmt::format("{} is {}; expected {}{}{}", path.string(), name, wanted,
                                 advice.empty() ? "" : ". ", advice));
}

}  // namespace unscatter::formats
