// What the readers of meshes share. Whatever refuses throws InvalidInput that names the line.
#pragma once

#include <map>

#include "formats/meshes/mesh_file.h"

namespace unscatter::formats {

/// A file's lines of words, without blank lines and what follows a #.
class MeshLines {
 public:
  /// `file` must outlive it.
  explicit MeshLines(const NamedText& file) : name_(file.name), rest_(file.text) {}

  /// False at the end.
  bool next();
  /// Refuses the end, naming what should have come.
  void next(std::string_view what);

  [[nodiscard]] std::size_t size() const { return words_.size(); }
  void expect_size(std::size_t count, std::string_view what) const;
  void expect_end();

  [[nodiscard]] std::string_view word(std::size_t place) const;
  [[nodiscard]] double real(std::size_t place) const;
  [[nodiscard]] std::uint64_t whole(std::size_t place, std::string_view what,
                                    std::uint64_t most = UINT32_MAX) const;

  [[nodiscard]] ordinates::Point point(std::size_t first) const;
  [[nodiscard]] std::array<std::uint64_t, 4> corners(std::size_t first) const;

  /// The bytes that follow the current line, or those last taken.
  std::string_view take_bytes(std::size_t count);

  /// These refuse a number that is not one.
  [[nodiscard]] std::uint64_t as_whole(double value, std::string_view what,
                                       std::uint64_t most = UINT32_MAX) const;
  [[nodiscard]] ordinates::Label as_label(double value) const;

  [[noreturn]] void refuse(std::string_view message) const;

 private:
  std::string_view name_;
  std::string_view rest_;
  std::size_t line_ = 0;
  std::vector<std::string_view> words_;
};

/// Gathers a mesh whose nodes have numbers of the file's own. `lines` says where a fault is.
class MeshBuilder {
 public:
  explicit MeshBuilder(std::string format) : file_{.format = std::move(format)} {}

  void add_node(const MeshLines& lines, std::uint64_t number, ordinates::Point place);
  void add_element(const MeshLines& lines, std::array<std::uint64_t, 4> corners,
                   ordinates::Label label);
  void note_curved_elements();

  [[nodiscard]] const ordinates::Mesh& mesh() const { return file_.mesh; }
  [[nodiscard]] std::size_t nodes() const { return file_.mesh.nodes.size(); }

  /// Refuses a mesh without elements.
  MeshFile finish(const MeshLines& lines);

 private:
  MeshFile file_;
  std::map<std::uint64_t, std::uint32_t> places_;
};

}  // namespace unscatter::formats
