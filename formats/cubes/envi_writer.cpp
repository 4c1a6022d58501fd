#include "formats/cubes/envi_writer.h"

#include <stdexcept>
#include <string>
#include <utility>

#include <fmt/format.h>

namespace unscatter::formats {

EnviWriter::EnviWriter(const Path& header_path, EnviHeader header)
    : header_(std::move(header)),
      header_file_(header_path),
      data_file_(Path(header_path).replace_extension(".img")) {
  // Holds the header's room, in case the data fills the disk.
  header_file_.append(format_envi_header(header_) + std::string(200, ' '));
}

void EnviWriter::append(std::span<const std::byte> line) {
  if (std::ssize(line) != header_.line_bytes()) {
    throw std::runtime_error(fmt::format("a line to write has {} bytes; expected {}", line.size(),
                                         header_.line_bytes()));
  }
  data_file_.append(line);
  ++lines_;
}

void EnviWriter::commit_incomplete(int lines) {
  header_.description = fmt::format("INCOMPLETE: only the first {}{} lines. {}", lines,
                                    header_.lines > 0 ? fmt::format(" of {}", header_.lines) : "",
                                    header_.description);
  lines_ = lines;
  commit();
}

void EnviWriter::commit() {
  header_.lines = lines_;
  data_file_.truncate(header_.data_bytes());
  header_file_.truncate(0);
  header_file_.append(format_envi_header(header_));
  data_file_.commit();
  header_file_.commit();
}

}  // namespace unscatter::formats
