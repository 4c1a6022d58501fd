#include "formats/cubes/acquisition_time.h"

#include <gtest/gtest.h>

namespace unscatter::test {
namespace {

std::string time_stated(const std::map<std::string, std::string>& header,
                        const std::string& name = "") {
  return formats::acquisition_time(header, name).value_or(formats::AcquisitionTime()).text();
}

TEST(AcquisitionTime, IsReadAsCamerasWriteIt) {
  EXPECT_EQ(time_stated({{"acquisition time", "2024-03-01T00:05:09.25+01:30"}}),
            "2024-02-29T22:35:09.250Z");
  EXPECT_EQ(time_stated({{"acquisition date", "DATE(yyyy-mm-dd): 2019-01-29"},
                         {"start time", "UTC TIME: 14:45:28"}}),
            "2019-01-29T14:45:28");
  EXPECT_EQ(
      time_stated({{"acquisition date", "2018-07-31"}, {"acquisition start time", "18:41:09"}}),
      "2018-07-31T18:41:09");
  EXPECT_EQ(time_stated({{"acquisition date", "03-02-2021"}, {"start time", "12:00:01 AM"}}),
            "2021-02-03T00:00:01");
  EXPECT_EQ(time_stated({}, "2024_03_01_14_05_09_SpecCube.dat"), "2024-03-01T14:05:09");
}

TEST(AcquisitionTime, IsNotGuessed) {
  EXPECT_FALSE(formats::acquisition_time({{"acquisition date", "2018-07-31"}}, "scan_000012"));
  EXPECT_FALSE(formats::acquisition_time({{"start time", "14:45:28"}}, ""));
  EXPECT_FALSE(formats::acquisition_time({{"acquisition time", "03/02/2021 10:00:00"}}, ""));
  EXPECT_FALSE(formats::acquisition_time({{"acquisition time", "2023-02-29T10:00:00"}}, ""));
}

}  // namespace
}  // namespace unscatter::test
