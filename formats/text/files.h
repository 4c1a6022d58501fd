#pragma once

#include <cstddef>
#include <cstdint>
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
std::vector<Path> folders_in(const Path& folder);

/// The way to `path` from a folder, which need not exist yet. A link keeps its own name.
Path seen_from(const Path& folder, const Path& path);

/// Sorts "scan9" before "scan10".
std::string natural_key(std::string_view name);

/// A checksum of a file's size and of three pieces of it, which tells one scan from another without
/// reading them. Throws InvalidInput.
std::uint32_t sampled_checksum(const Path& path);
std::uint32_t crc_of(std::string_view bytes);

/// Throws InvalidInput past `max_bytes`.
std::string read_bytes(const Path& path, std::size_t max_bytes);

/// The same, decoded by `decode_text`.
std::string read_text(const Path& path, std::size_t max_bytes);

/// The file appears whole, or not at all. Failures throw std::runtime_error.
void write_file(const Path& path, std::string_view contents);

}  // namespace unscatter::formats
