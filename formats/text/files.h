#pragma once

#include <cstddef>
#include <filesystem>
#include <fstream>
#include <string>
#include <string_view>
#include <vector>

namespace unscatter::formats {

using Path = std::filesystem::path;

/// Opens a file unbuffered, or throws InvalidInput saying why it cannot.
std::ifstream open_input(const Path& path);

/// The regular files in a folder, sorted. None if it cannot be read. An empty path is ".".
std::vector<Path> files_in(const Path& folder);

/// Throws InvalidInput past `max_bytes`.
std::string read_bytes(const Path& path, std::size_t max_bytes);

/// The same, decoded by `decode_text`.
std::string read_text(const Path& path, std::size_t max_bytes);

/// The file appears whole, or not at all. Failures throw std::runtime_error.
void write_file(const Path& path, std::string_view contents);

}  // namespace unscatter::formats
