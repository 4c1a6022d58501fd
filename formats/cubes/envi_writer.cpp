#include "formats/cubes/envi_writer.h"

#include <stdexcept>
#include <string>
#include <utility>

#include <fmt/format.h>

#include "formats/cubes/envi_reader.h"

namespace unscatter::formats {

void add_envi_files(std::vector<ResultFile>& files, const std::string& name,
                    const std::string& mark, bool wanted) {
  ResultFile file = text_file(name + ".hdr", mark).only_if(wanted);
  files.push_back(file);
  file.judged_by = std::exchange(file.name, name + ".img");
  files.push_back(file);
}

EnviWriter::EnviWriter(ResultFolder& folder, const std::string& name, EnviHeader header)
    : header_(std::move(header)),
      header_file_(&folder.open(name + ".hdr")),
      data_file_(&folder.open(name + ".img")) {
  // Holds the header's room, in case the data fills the disk.
  header_file_->append(format_envi_header(header_) + std::string(200, ' '));
}

void EnviWriter::append(std::span<const std::byte> line) {
  if (std::ssize(line) != header_.line_bytes()) {
    throw std::runtime_error(fmt::format("a line to write has {} bytes; expected {}", line.size(),
                                         header_.line_bytes()));
  }
  data_file_->append(line);
  ++lines_;
}

void EnviWriter::finish_incomplete(int lines) {
  header_.description = fmt::format("INCOMPLETE: only the first {}{} lines. {}", lines,
                                    header_.lines > 0 ? fmt::format(" of {}", header_.lines) : "",
                                    header_.description);
  lines_ = lines;
  finish();
}

Cube EnviWriter::draft() const {
  EnviFile file{
      .header_path = header_file_->path(), .header = header_, .data_path = data_file_->draft()};
  file.header.lines = lines_;
  return open_envi(file, {});
}

void EnviWriter::finish() {
  header_.lines = lines_;
  data_file_->truncate(header_.data_bytes());
  header_file_->truncate(0);
  header_file_->append(format_envi_header(header_));
}

}  // namespace unscatter::formats
