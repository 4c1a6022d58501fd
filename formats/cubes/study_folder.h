// Finds the scans of a study among the files and folders that a user names.
#pragma once

#include "formats/text/files.h"

namespace unscatter::formats {

struct StudyScan {
  Path path;         ///< A cube, or a folder that holds one scan.
  std::string name;  ///< No other scan of the study has it, and a folder may.
};

struct StudySearch {
  std::vector<Path> passed_over;  ///< Such as the references, and the folder of the results.
  bool folders_are_videos = false;
};

/// In the order given, and within a folder in the order of the numbers in their names. A path that
/// holds no scan is listed as it is, so that opening it tells why. Adds what it left out to
/// `notes`.
std::vector<StudyScan> find_scans(const std::vector<Path>& paths, const StudySearch& search,
                                  std::vector<std::string>& notes);

/// The same for all ways to name one scan: its header, its data, its folder, or a link to them.
Path identity_of_scan(const Path& path);

bool can_name_a_scan(const std::string& name);

/// Names those that have no name by their files, and then makes all names distinct.
void name_scans(std::vector<StudyScan>& scans);

}  // namespace unscatter::formats
