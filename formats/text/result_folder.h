// The files of one command's result, which replace an earlier result together or not at all.
//
//   ResultFolder folder("out", {text_file("run.json", "client_version"),
//                               picture_file("maps.png", "skin maps")});
//   ... the work ...
//   folder.write("run.json", summary);
//   folder.write("maps.png", picture);
//   folder.commit();
#pragma once

#include <functional>
#include <map>

#include "formats/text/output_file.h"

namespace unscatter::formats {

/// One file of a kind of result, and how to tell it from a user's file of the same name.
struct ResultFile {
  std::string name;
  /// Is given the start of the file, and whether the result's first file is there and is ours.
  std::function<bool(std::string_view start, bool beside_ours)> is_ours;
  std::string judged_by;  ///< Another file to look into, such as its header.
  bool wanted = true;     ///< False if only other runs of the command write it.

  [[nodiscard]] ResultFile only_if(bool condition) const;
};

/// `mark` is a text that every such file has near its start, even if that is compressed.
ResultFile text_file(std::string name, std::string mark);
/// `subject` is what the figure gave to Canvas::png.
ResultFile picture_file(std::string name, std::string_view subject);

class ResultFolder {
 public:
  /// Checks all that can be checked before the work, and clears drafts that killed runs have left.
  /// Throws InvalidInput if a file would replace one of the `inputs`, or anything but an earlier
  /// output of its kind. Throws std::runtime_error if the folder cannot be written to, or if
  /// another run is writing these files.
  ResultFolder(Path folder, std::vector<ResultFile> files, const std::vector<Path>& inputs = {});
  /// What was not committed is dropped, with any folder that was made for it.
  ~ResultFolder();
  ResultFolder(const ResultFolder&) = delete;
  ResultFolder& operator=(const ResultFolder&) = delete;

  /// An empty draft of one of the wanted files, valid until `commit`.
  OutputFile& open(const std::string& name);
  /// If it fails, that file is left out of a commit.
  void write(const std::string& name, std::string_view contents);

  /// Where an incomplete result would go: the folder, or a new one in it if it holds an earlier
  /// result. The first call makes that, so call it before the disk can fill.
  const Path& place_for_a_part();

  /// Gives the drafts their names. Files of an earlier result that are not wanted now would belie
  /// them, and move into a new folder, which is returned. If another program has meanwhile written
  /// one of the names, the drafts go into a new folder instead, and the error says so.
  std::optional<Path> commit();
  void commit_as_a_part();

  [[nodiscard]] Path operator/(const std::string& name) const { return folder_ / name; }

 private:
  using Stamp = std::optional<std::filesystem::file_time_type>;

  void check_files(const std::vector<ResultFile>& files, const std::vector<Path>& inputs);
  void claim(const std::string& name);
  Path new_folder(const std::string& stem);
  void commit_to(const Path& folder);

  Path folder_;
  std::map<std::string, Stamp> wanted_;  ///< With the time of the earlier file, if there is one.
  std::vector<std::string> outdated_;
  std::vector<Path> made_;  ///< Folders, the outermost first.
  std::optional<Path> part_;
  std::optional<OutputFile>
      claim_;  ///< An empty draft, which shows other runs that this one lives.
  std::map<std::string, OutputFile> drafts_;
};

}  // namespace unscatter::formats
