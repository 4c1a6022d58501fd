#include "formats/text/result_folder.h"

#include <algorithm>
#include <ranges>
#include <utility>

#include <fmt/format.h>
#include <unistd.h>
#include <zlib.h>

#include "core/base/error.h"
#include "core/base/version.h"

namespace unscatter::formats {
namespace {

namespace fs = std::filesystem;

std::string start_of(const Path& path) {
  std::string start(1 << 16, 0);
  const std::unique_ptr<gzFile_s, decltype(&gzclose)> file(
      fs::is_regular_file(path) ? gzopen(path.c_str(), "rb") : nullptr, gzclose);
  start.resize(file ? std::max(gzread(file.get(), start.data(), start.size()), 0) : 0);
  return start;
}

std::optional<fs::file_time_type> stamp_of(const Path& path) {
  std::error_code absent;
  const fs::file_time_type time = fs::last_write_time(path, absent);
  return absent ? std::nullopt : std::optional(time);
}

}  // namespace

ResultFile ResultFile::only_if(bool condition) const {
  ResultFile file = *this;
  file.wanted = condition;
  return file;
}

ResultFile text_file(std::string name, std::string mark) {
  return {.name = std::move(name),
          .is_ours = [mark = std::move(mark)](std::string_view start, bool /*beside_ours*/) {
            return start.find(mark) != std::string_view::npos;
          }};
}

ResultFile picture_file(std::string name, std::string_view subject) {
  return {.name = std::move(name),
          .is_ours = [mark = fmt::format("{}: {}", kPictureMark, subject)](std::string_view start,
                                                                           bool beside_ours) {
            // The first release left no mark. Cairo puts this chunk right after the header.
            constexpr std::size_t kSecondChunk = 37;
            return start.starts_with("\x89PNG") &&
                   (start.find(mark) != std::string_view::npos ||
                    (beside_ours && start.find("bKGD") == kSecondChunk));
          }};
}

ResultFolder::ResultFolder(Path folder, std::vector<ResultFile> files,
                           const std::vector<Path>& inputs)
    : folder_(std::move(folder)) {
  check_files(files, inputs);
  for (Path missing = folder_; missing.has_relative_path() && !stamp_of(missing);
       missing = missing.parent_path()) {
    made_.insert(made_.begin(), missing);
  }
  if (const auto first = std::ranges::find_if(files, &ResultFile::wanted); first != files.end()) {
    claim(first->name);
  }
}

ResultFolder::~ResultFolder() {
  drafts_.clear();
  claim_.reset();
  for (const Path& folder : made_ | std::views::reverse) {
    rmdir(folder.c_str());
  }
}

void ResultFolder::check_files(const std::vector<ResultFile>& files,
                               const std::vector<Path>& inputs) {
  bool beside_ours = false;
  for (const ResultFile& file : files) {
    const Path path = folder_ / file.name;
    const Stamp stamp = stamp_of(path);
    if (file.wanted) {
      wanted_[file.name] = stamp;
    }
    if (!stamp) {
      continue;
    }
    const bool is_input = std::ranges::any_of(inputs, [&](const Path& input) {
      std::error_code absent;
      return fs::equivalent(path, input, absent);
    });
    const bool is_ours =
        fs::is_regular_file(path) &&
        file.is_ours(start_of(file.judged_by.empty() ? path : folder_ / file.judged_by),
                     beside_ours);
    beside_ours = beside_ours || (is_ours && &file == &files.front());
    if (!file.wanted) {
      if (is_ours && !is_input) {
        outdated_.push_back(file.name);
      }
    } else if (is_input) {
      throw InvalidInput(fmt::format(
          "writing {} would replace the input; expected another folder or name", path.string()));
    } else if (!is_ours && !(fs::is_regular_file(path) && fs::is_empty(path))) {
      throw InvalidInput(
          fmt::format("{} would be replaced, but is not as an earlier run of this command left it; "
                      "expected another folder or name, or that it is moved away",
                      path.string()));
    } else if (access(path.c_str(), W_OK) != 0) {
      throw std::system_error(errno, std::generic_category(), "cannot write " + path.string());
    }
  }
}

void ResultFolder::claim(const std::string& name) {
  claim_.emplace(folder_ / name).append("\n");  // That fails on a full disk.
  claim_->truncate(0);
  for (const Path& path : files_in(folder_)) {
    if (wanted_.contains(drafted_name(path).value_or("")) &&
        path.filename() != claim_->draft().filename() && !remove_if_abandoned(path)) {
      throw std::runtime_error(
          fmt::format("another run is writing {}; wait for it, or choose another folder",
                      (folder_ / path.stem().stem()).string()));
    }
  }
}

OutputFile& ResultFolder::open(const std::string& name) {
  OutputFile& draft = drafts_.try_emplace(name, folder_ / name).first->second;
  draft.truncate(0);
  return draft;
}

void ResultFolder::write(const std::string& name, std::string_view contents) {
  try {
    open(name).append(contents);
  } catch (const std::exception&) {
    drafts_.erase(name);
    throw;
  }
}

Path ResultFolder::new_folder(const std::string& stem) {
  for (int number = 1;; ++number) {
    Path path = folder_ / fmt::format("{}-{}", stem, number);
    if (!stamp_of(path) || (fs::is_directory(path) && fs::is_empty(path))) {
      fs::create_directory(path);
      made_.push_back(path);
      return path;
    }
  }
}

const Path& ResultFolder::place_for_a_part() {
  if (!part_) {
    const bool is_taken = !outdated_.empty() || std::ranges::any_of(wanted_, [](const auto& each) {
      return each.second.has_value();
    });
    part_ = is_taken ? new_folder("incomplete") : folder_;
  }
  return *part_;
}

void ResultFolder::commit_to(const Path& folder) {
  std::optional<Path> taken;
  for (auto& [name, draft] : drafts_) {
    // A power cut must not leave an empty file in place of an earlier one.
    wanted_[name] ? draft.sync() : draft.flush();
    if (const Path path = folder_ / name;
        folder == folder_ && stamp_of(path) && stamp_of(path) != wanted_[name]) {
      taken = path;
    }
  }
  const Path place = taken ? new_folder("kept") : folder;
  for (auto& [name, draft] : drafts_) {
    draft.commit(place);
    wanted_[name] = stamp_of(folder_ / name);
  }
  drafts_.clear();
  if (taken) {
    throw std::runtime_error(
        fmt::format("another program has meanwhile written {}, so this run's files are in {}",
                    taken->string(), place.string()));
  }
}

std::optional<Path> ResultFolder::commit() {
  const std::optional<Path> earlier =
      outdated_.empty() ? std::nullopt : std::optional(new_folder("earlier"));
  commit_to(folder_);
  for (const std::string& name : std::exchange(outdated_, {})) {
    if (stamp_of(folder_ / name)) {
      fs::rename(folder_ / name, earlier.value_or("") / name);
    }
  }
  return earlier;
}

void ResultFolder::commit_as_a_part() {
  commit_to(place_for_a_part());
}

}  // namespace unscatter::formats
