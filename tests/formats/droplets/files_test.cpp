#include "tests/support/files.h"

#include <sstream>

#include "formats/droplets/diagram_file.h"
#include "formats/droplets/movie.h"
#include "formats/droplets/optics_file.h"
#include "formats/droplets/synthetic_movie.h"
#include "tests/support/skins.h"

namespace unscatter::formats {
namespace {

using test::refuses;
using test::replaced;

constexpr droplets::Mosaic kTinySensor{40, 32};
constexpr std::size_t kFrameBytes = 2 * 40 * 32;

std::string sized_tag(const std::string& name, std::uint32_t size) {
  return name + std::string(reinterpret_cast<const char*>(&size), sizeof size);
}

std::string junk(std::uint32_t size) {
  return sized_tag("JUNK", size) + std::string(size, 0);
}

std::string random_bytes(std::size_t count, test::Draw& draw) {
  std::string bytes(count, 0);
  std::ranges::generate(bytes, [&] { return static_cast<char>(draw.below(256)); });
  return bytes;
}

/// With the size in its heading made to fit.
std::string as_avi(const std::string& body) {
  const std::string whole = avi_heading(kTinySensor, 0, 0.04) + body;
  return sized_tag("RIFF", whole.size() - 8) + whole.substr(8);
}

struct Played {
  std::vector<std::string> frames;
  std::string truncation;
  std::vector<std::string> notes;
};

Played play(const std::string& bytes) {
  Movie movie(std::make_unique<std::istringstream>(bytes), kTinySensor);
  Played played;
  while (const auto frame = movie.next()) {
    played.frames.emplace_back(reinterpret_cast<const char*>(frame->data()), frame->size());
  }
  played.truncation = movie.truncation();
  played.notes = movie.notes();
  return played;
}

/// Frames with garbage before them and JUNK after them, as the Pike leaves them.
struct UntidyMovie {
  explicit UntidyMovie(unsigned seed) {
    test::Draw draw(seed);
    std::string body;
    for (int i = 0; i < 12; ++i) {
      frames.push_back(random_bytes(kFrameBytes, draw));
      body += sized_tag(draw.below(2) == 0 ? "00db" : "00dc", kFrameBytes) +
              random_bytes(draw.below(2) * draw.below(700), draw) + frames.back();
      ends.push_back(as_avi("").size() + body.size());
      body += draw.below(2) == 0 ? junk(draw.below(300)) + random_bytes(draw.below(20), draw) : "";
    }
    // An index names every frame again.
    bytes = as_avi(body + sized_tag("idx1", 32) + sized_tag("00db", 0) + std::string(8, 1) +
                   sized_tag("00db", 0) + std::string(8, 1));
  }

  std::vector<std::string> frames;
  std::vector<std::size_t> ends;
  std::string bytes;
};

TEST(Movie, AFrameIsTheBytesThatEndAtTheNextTag) {
  for (unsigned seed = 0; seed < 50; ++seed) {
    const UntidyMovie movie(seed);
    const Played played = play(movie.bytes);
    EXPECT_TRUE(played.frames == movie.frames) << seed;
    EXPECT_EQ(played.truncation, "");
  }
}

TEST(Movie, OtherStreamsArePassedOverWhicheverComesFirst) {
  test::Draw draw(1);
  for (const bool sound_first : {false, true}) {
    const std::string sound = sized_tag("strh", 4) + "auds";
    std::vector<std::string> frames;
    std::string body;
    for (std::uint32_t bytes = 33; bytes < 9000; bytes *= 4) {
      body += sized_tag(sound_first ? "01dc" : "00db", kFrameBytes) +
              frames.emplace_back(random_bytes(kFrameBytes, draw));
      body +=
          sized_tag(sound_first ? "00wb" : "01wb", bytes) + random_bytes(bytes + bytes % 2, draw);
    }
    std::string avi = as_avi(body);
    avi.insert(avi.find(sound_first ? "strh" : "JUNK"), sound);
    const Played played = play(avi);
    EXPECT_TRUE(played.frames == frames) << sound_first;
    EXPECT_THAT(played.notes, testing::IsEmpty());
  }
}

TEST(Movie, OnlyThePikesOwnFormatIsSureToBePackedItsWay) {
  for (const droplets::Packing packing : {droplets::Packing::kUint16, droplets::Packing::kPike}) {
    test::Draw draw(1);
    std::string frame = sized_tag("00db", kFrameBytes);
    for (std::size_t pixel = 0; pixel < kFrameBytes / 2; ++pixel) {
      frame += sized_tag("", droplets::encode(1000 + pixel + draw.below(50), packing)).substr(0, 2);
    }
    const std::string avi = replaced(replaced(as_avi(frame), "ARW6", "Y16 "), "ARW6", "Y16 ");
    EXPECT_EQ(Movie(std::make_unique<std::istringstream>(avi), kTinySensor).packing(), packing);
  }
}

TEST(Movie, CutAnywhereItKeepsItsWholeFramesAndSaysWhereItEnded) {
  const UntidyMovie movie(1);
  for (std::size_t size = 300; size < movie.ends.back(); size += 37) {
    const Played played = play(movie.bytes.substr(0, size));
    // A frame's end is sure only once the next tag is there.
    const auto whole =
        std::ranges::count_if(movie.ends, [&](std::size_t end) { return end + 8 <= size; });
    ASSERT_GE(std::ssize(played.frames), whole) << size;
    ASSERT_TRUE(std::equal(played.frames.begin(), played.frames.end(), movie.frames.begin()))
        << size;
    EXPECT_THAT(
        played.truncation,
        testing::AllOf(testing::HasSubstr("byte " + std::to_string(size)),
                       testing::HasSubstr("frame " + std::to_string(played.frames.size()))));
  }
}

TEST(Movie, DamagedFramesKeepTheirPlacesInTime) {
  test::Draw draw(1);
  const std::string frame = random_bytes(kFrameBytes, draw);
  const std::string tag = avi_frame_heading(kTinySensor);
  const auto between = [&](const std::string& middle) {
    const std::string bytes = as_avi(tag + frame + middle + tag + frame);
    std::string states;
    for (const std::string& each : play(bytes).frames) {
      EXPECT_TRUE(each.empty() || each == frame);
      states += each.empty() ? 'x' : 'o';
    }
    return states;
  };
  EXPECT_EQ(between(tag + frame.substr(0, 900) + junk(64) + frame.substr(900)), "oxo");
  EXPECT_EQ(between(tag + frame.substr(0, 2) + junk(500) + frame.substr(2)), "oxo");
  EXPECT_EQ(between(tag + frame.substr(100)), "oxo");
  EXPECT_EQ(between(sized_tag("00db", 0)), "oxo");
  EXPECT_EQ(between(sized_tag("00db", 1001) + frame.substr(0, 1002)), "oxo");
  EXPECT_EQ(between(sized_tag("00db", kFrameBytes + 6) + "garbag" + frame), "ooo");
  EXPECT_EQ(between(junk(100'000)), "oo");
  EXPECT_EQ(between(junk(8) + "lost tag" + frame), "oxo");
  EXPECT_EQ(between("lost tag" + frame), "xxo");
  EXPECT_EQ(between(tag + junk(40) + frame), "ooo");
  EXPECT_EQ(between(sized_tag("ix00", 8) + sized_tag("00db", 0) + sized_tag("RIFF", 9) + "AVIX" +
                    sized_tag("LIST", 9) + "movi"),
            "oo");
}

TEST(Movie, OneThatWasNeverFinishedKeepsItsLastFrameWithADoubt) {
  const std::string frame(kFrameBytes, 1);
  for (const std::uint32_t size : {0U, UINT32_MAX}) {
    const std::string bytes = sized_tag("RIFF", size) +
                              as_avi(avi_frame_heading(kTinySensor) + "garbage" + frame).substr(8);
    const Played played = play(bytes);
    EXPECT_THAT(played.frames, testing::ElementsAre(frame));
    EXPECT_THAT(played.notes, testing::ElementsAre(testing::HasSubstr("whole or cut"),
                                                   testing::HasSubstr("surplus")));
    EXPECT_THAT(play(bytes.substr(0, bytes.size() - 100)).truncation,
                testing::HasSubstr("inside frame 0"));
  }
}

TEST(Movie, BareFramesAndOtherSizes) {
  const Played played = play(std::string(kFrameBytes, 1) + std::string(kFrameBytes + 5, 2));
  EXPECT_THAT(played.frames,
              testing::ElementsAre(std::string(kFrameBytes, 1), std::string(kFrameBytes, 2)));
  EXPECT_THAT(played.truncation, testing::HasSubstr("inside frame 2"));
  EXPECT_THAT([] { play(avi_heading({640, 480}, 0, 0.04)); }, refuses("640 x 480", "40 x 32"));
  EXPECT_EQ(Movie(std::make_unique<std::istringstream>(as_avi("")), {}).period_s(), 0.04);
}

TEST(OpticsFile, WhatIsWrittenIsReadAndAPresetCanBeChanged) {
  const droplets::Optics optics = parse_optics(
      "preset = 'Pike'\ndroplet_mm = [0, 0.1, 0]\n[sensor]\nroll_deg = 1\n"
      "[[colour]]\nchannel = 'green'\nwavelength_nm = 532\nbeam_azimuth_deg = -90\nelevation_deg = "
      "[0, 5]\n");
  EXPECT_EQ(optics.surfaces.size(), 5);
  EXPECT_EQ(optics.sensor.columns, 640);
  ASSERT_EQ(optics.colours.size(), 1);
  EXPECT_EQ(optics.colours[0].elevation_deg.high, 5);
  const std::string text = format_optics(optics);
  EXPECT_EQ(format_optics(parse_optics(text)), text);

  const auto with = [&](const std::string& old, const std::string& now) {
    return [=] { parse_optics(replaced(text, old, now)); };
  };
  EXPECT_THAT(with("bk7", "flint"), refuses("line 11", "flint", "fused_silica"));
  EXPECT_THAT(with("58.74", "5.874"), refuses("surface 4", "in order"));
  EXPECT_THAT(with("pixel_mm", "pixel_um"), refuses("pixel_um", "pixel_mm"));
  EXPECT_THAT(with("beam_azimuth_deg = -90", ""), refuses("beam_azimuth_deg is missing"));
  EXPECT_THAT(with("[0, 5]", "[0, 5]\ndroplet_mm = [0, 0, 0]"), refuses("above the first table"));
}

std::string diagram_rows(const char* row) {
  std::string text;
  for (int angle = 80; angle < 90; ++angle) {
    text += replaced(row, "A", std::to_string(angle));
  }
  return text;
}

TEST(DiagramFile, HeadingsWeightsAndGapsAreUnderstood) {
  for (const std::string& text : {"angle,0.5,sensor_weight,b\n" + diagram_rows("A,1.5,0.25,\n"),
                                  "Run 7\nAngle (deg);0.5;Sensor weight;b\n°;counts;1;counts\n" +
                                      diagram_rows("A;1,5;0,25;NaN\n"),
                                  ",scattering_angle_deg,0.5,sensor_weight,b\n" +
                                      diagram_rows("3,A,1.5,0.25,NA\n") + "# the end\n"}) {
    const DiagramFile file = parse_diagrams(text);
    EXPECT_EQ(file.angles_deg.back(), 89);
    EXPECT_THAT(file.names, testing::ElementsAre("0.5", "b"));
    EXPECT_EQ(file.sensor_weights, std::vector(10, 0.25));
    EXPECT_EQ(file.intensities.at(9), 1.5);
    EXPECT_TRUE(std::isnan(file.intensities.at(10)));
  }
  EXPECT_THAT(parse_diagrams(diagram_rows("A 1 2\n")).names, testing::ElementsAre("0", "1"));
  EXPECT_EQ(parse_diagrams("0,1,2\n" + diagram_rows("A,1,2\n")).angles_deg.front(), 80);
}

TEST(DiagramFile, FaultsAreNamed) {
  const auto parsing = [](const std::string& text) { return [=] { parse_diagrams(text); }; };
  EXPECT_THAT(parsing(diagram_rows("1.A,1\n")), refuses("radians"));
  EXPECT_THAT(parsing(diagram_rows("A0,1\n")), refuses("line 1", "0 to 180"));
  EXPECT_THAT(parsing(diagram_rows("A,1,2\n") + "90,1"), refuses("line 11", "cut short"));
  EXPECT_THAT(parsing(diagram_rows("A,1,2\n") + "90,1,two"), refuses("line 11, column 3", "two"));
  EXPECT_THAT(parsing("angle,sensor_weight\n" + diagram_rows("A,1\n")), refuses("no diagram"));
  EXPECT_THAT(parsing("79.O,1\n" + diagram_rows("A,1\n")), refuses("line 1", "79.O"));
  EXPECT_THAT(parsing("0,0.5,1.5\n" + diagram_rows("A,1,2\n")), refuses("line 1", "heading"));
  EXPECT_THAT(parsing(""), refuses("0 rows"));
}

}  // namespace
}  // namespace unscatter::formats
