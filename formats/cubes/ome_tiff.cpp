#include "formats/cubes/ome_tiff.h"

#include <sstream>

#include <fmt/format.h>
#include <pugixml.hpp>

#include "formats/arrays/tiff_file.h"

namespace unscatter::formats {
namespace {

constexpr const char* kOmeCreator = "Skin maps by unscatter";

std::string ome_xml(const Cube& maps) {
  pugi::xml_document document;
  document.append_child(pugi::node_declaration).append_attribute("version") = "1.0";
  const auto add = [](pugi::xml_node parent, const char* name,
                      std::initializer_list<std::pair<const char*, std::string>> attributes) {
    pugi::xml_node node = parent.append_child(name);
    for (const auto& [key, value] : attributes) {
      node.append_attribute(key) = value.c_str();
    }
    return node;
  };
  const pugi::xml_node root = add(
      document, "OME",
      {{"xmlns", "http://www.openmicroscopy.org/Schemas/OME/2016-06"}, {"Creator", kOmeCreator}});
  const pugi::xml_node pixels =
      add(add(root, "Image", {{"ID", "Image:0"}, {"Name", "maps"}}), "Pixels",
          {{"ID", "Pixels:0"},
           {"DimensionOrder", "XYCZT"},
           {"Type", "float"},
           {"SizeX", std::to_string(maps.format.pixels)},
           {"SizeY", std::to_string(maps.frame_lines())},
           {"SizeC", std::to_string(maps.format.bands)},
           {"SizeZ", "1"},
           {"SizeT", std::to_string(maps.frames)}});
  for (int band = 0; const std::string& name : maps.band_names) {
    add(pixels, "Channel",
        {{"ID", fmt::format("Channel:0:{}", band++)}, {"Name", name}, {"SamplesPerPixel", "1"}});
  }
  add(pixels, "TiffData",
      {{"IFD", "0"}, {"PlaneCount", std::to_string(maps.frames * maps.format.bands)}});
  std::ostringstream text;
  document.save(text, "", pugi::format_raw);
  return text.str();
}

bool begin_page(TIFF* file, const Cube& maps) {
  return std::ranges::all_of(
      std::initializer_list<std::pair<std::uint32_t, int>>{
          {TIFFTAG_IMAGEWIDTH, maps.format.pixels},
          {TIFFTAG_IMAGELENGTH, maps.frame_lines()},
          {TIFFTAG_BITSPERSAMPLE, 32},
          {TIFFTAG_SAMPLEFORMAT, SAMPLEFORMAT_IEEEFP},
          {TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_MINISBLACK},
          {TIFFTAG_PLANARCONFIG, PLANARCONFIG_CONTIG},
          {TIFFTAG_ROWSPERSTRIP, 64}},
      [&](auto field) { return TIFFSetField(file, field.first, field.second) != 0; });
}

}  // namespace

ResultFile ome_tiff_file(std::string name) {
  return text_file(std::move(name), kOmeCreator);
}

void write_ome_tiff(OutputFile& file, const Cube& maps) {
  const auto check = [&](bool succeeded) {
    if (!succeeded) {
      throw std::runtime_error(
          fmt::format("cannot write {}; is the disk full?", file.path().string()));
    }
  };
  const bool is_large = 4.0 * static_cast<double>(maps.format.samples()) * maps.lines > 3.5e9;
  const std::shared_ptr<TIFF> tiff = open_tiff_file(file.draft(), is_large ? "w8" : "w");
  check(tiff != nullptr);
  const Cube::Reader read = maps.reader();
  std::vector<float> row(maps.format.pixels);
  for (int page = 0; page < maps.frames * maps.format.bands; ++page) {
    check(begin_page(tiff.get(), maps));
    // At the file's start, where it marks the file as ours.
    check(page > 0 ||
          (TIFFSetField(tiff.get(), TIFFTAG_IMAGEDESCRIPTION, ome_xml(maps).c_str()) != 0 &&
           TIFFCheckpointDirectory(tiff.get()) != 0));
    for (int line = 0; line < maps.frame_lines(); ++line) {
      const LineView values = read((page / maps.format.bands * maps.frame_lines()) + line);
      for (int pixel = 0; pixel < maps.format.pixels; ++pixel) {
        row[pixel] = values(pixel, page % maps.format.bands);
      }
      check(TIFFWriteScanline(tiff.get(), row.data(), line, 0) > 0);
    }
    check(TIFFWriteDirectory(tiff.get()) != 0);
  }
}

}  // namespace unscatter::formats
