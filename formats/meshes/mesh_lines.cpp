#include "formats/meshes/mesh_lines.h"

#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include "core/base/check.h"
#include "core/base/text.h"

namespace unscatter::formats {

bool MeshLines::next() {
  words_.clear();
  while (words_.empty() && !rest_.empty()) {
    const std::string_view line = rest_.substr(0, rest_.find('\n'));
    rest_.remove_prefix(std::min(line.size() + 1, rest_.size()));
    ++line_;
    words_ = split(line.substr(0, line.find('#')), " \t\r");
  }
  return !words_.empty();
}

void MeshLines::next(std::string_view what) {
  if (!next()) {
    refuse(fmt::format("the file ends; expected {}", what));
  }
}

void MeshLines::expect_size(std::size_t count, std::string_view what) const {
  if (size() != count) {
    refuse(fmt::format("there are {} numbers; expected {}: {}", size(), count, what));
  }
}

void MeshLines::expect_end() {
  if (next()) {
    refuse("the file goes on; expected only as many lines as its first one says");
  }
}

std::string_view MeshLines::word(std::size_t place) const {
  if (place >= size()) {
    refuse(fmt::format("the line ends after {} numbers; expected more", size()));
  }
  return words_[place];
}

double MeshLines::real(std::size_t place) const {
  const std::optional<double> value = parse_number(word(place));
  if (!value || !std::isfinite(*value)) {
    refuse(fmt::format("{} is not a number; expected one such as -1.5, between spaces",
                       quote(word(place))));
  }
  return *value;
}

std::uint64_t MeshLines::whole(std::size_t place, std::string_view what, std::uint64_t most) const {
  return as_whole(real(place), what, most);
}

ordinates::Point MeshLines::point(std::size_t first) const {
  return {real(first), real(first + 1), real(first + 2)};
}

std::array<std::uint64_t, 4> MeshLines::corners(std::size_t first) const {
  std::array<std::uint64_t, 4> numbers{};
  std::ranges::generate(numbers, [&] { return whole(first++, "a node number"); });
  return numbers;
}

std::string_view MeshLines::take_bytes(std::size_t count) {
  if (rest_.size() < count) {
    refuse("the file ends within the binary data that follows");
  }
  return std::exchange(rest_, rest_.substr(count)).substr(0, count);
}

ordinates::Label MeshLines::as_label(double value) const {
  return in_context(fmt::format("{}: line {}", name_, line_),
                    [&] { return ordinates::label_from(value); });
}

std::uint64_t MeshLines::as_whole(double value, std::string_view what, std::uint64_t most) const {
  if (value < 0 || value > static_cast<double>(most) || value != std::floor(value)) {
    refuse(fmt::format("{} is {}; expected a whole number from 0 to {}", what, value, most));
  }
  return static_cast<std::uint64_t>(value);
}

void MeshLines::refuse(std::string_view message) const {
  throw InvalidInput(fmt::format("{}: line {}: {}", name_, line_, message));
}

void MeshBuilder::add_node(const MeshLines& lines, std::uint64_t number, ordinates::Point place) {
  if (nodes() == ordinates::kMaxNodes) {
    lines.refuse(fmt::format("too many nodes; expected at most {}", ordinates::kMaxNodes));
  }
  if (!places_.emplace(number, nodes()).second) {
    lines.refuse(fmt::format("node {} is given twice", number));
  }
  file_.mesh.nodes.push_back(place);
}

void MeshBuilder::add_element(const MeshLines& lines, std::array<std::uint64_t, 4> corners,
                              ordinates::Label label) {
  if (file_.mesh.elements.size() == ordinates::kMaxElements) {
    lines.refuse(fmt::format("too many elements; expected at most {}", ordinates::kMaxElements));
  }
  if (places_.empty()) {
    lines.refuse("an element, but no nodes; expected those first");
  }
  for (std::size_t corner = 0; std::uint32_t& node : file_.mesh.elements.emplace_back()) {
    const std::uint64_t number = corners[corner++];
    const auto found = places_.find(number);
    if (found == places_.end()) {
      lines.refuse(
          fmt::format("node number {} is out of range; expected one of the {} from {} to {}",
                      number, nodes(), places_.begin()->first, places_.rbegin()->first));
    }
    node = found->second;
  }
  file_.mesh.labels.push_back(label);
}

void MeshBuilder::note_curved_elements() {
  file_.notes = {"only the corners of the ten-node tetrahedra are used"};
}

MeshFile MeshBuilder::finish(const MeshLines& lines) {
  if (file_.mesh.elements.empty()) {
    lines.refuse("there are no tetrahedra; expected a mesh of the volume, not only of its surface");
  }
  return std::move(file_);
}

}  // namespace unscatter::formats
