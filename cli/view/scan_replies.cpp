#include "cli/view/scan_replies.h"

#include <nlohmann/json.hpp>

#include "cli/common/map_bands.h"
#include "cli/study/pictures.h"
#include "unscatter/array.h"

namespace unscatter::cli {
namespace {

using PageQuery = server::HttpServer::Query;

int parameter_within(const PageQuery& query, const std::string& name, int low, int high) {
  const auto found = query.find(name);
  const double value = found == query.end() ? kNaN : parse_number(found->second).value_or(kNaN);
  return static_cast<int>(whole_number(name, value, {.low = 1.0 * low, .high = 1.0 * high}));
}

Window window_in(const PageQuery& query, PictureSize picture) {
  constexpr int kFinestGrid = 4096;
  Window window{.frame = whole_parameter(query, "frame"),
                .left = parameter_within(query, "left", 0, picture.pixels - 1),
                .top = parameter_within(query, "top", 0, picture.lines - 1)};
  window.size = {.pixels = parameter_within(query, "width", 1, picture.pixels - window.left),
                 .lines = parameter_within(query, "height", 1, picture.lines - window.top)};
  window.grid = {.pixels = parameter_within(query, "columns", 1, kFinestGrid),
                 .lines = parameter_within(query, "rows", 1, kFinestGrid)};
  return window;
}

template <class Cell>
server::HttpReply bytes_reply(const std::vector<Cell>& cells) {
  return {.media_type = "application/octet-stream",
          .body = {reinterpret_cast<const char*>(cells.data()), cells.size() * sizeof(Cell)}};
}

void add_spectrum(const ScanReflectance& scan, int line, int pixel, const FitSpectrum& fit,
                  Json& reply) {
  std::vector<float> measured(scan.bands());
  {
    ScanReflectance::Lines lines(scan);
    lines.read(line);
    lines.spectrum(pixel, measured);
  }
  const v1::FitRequest request = scan.fit_request(measured);
  reply["wavelengths_nm"] = request.settings().wavelengths_nm();
  reply["measured"] = measured;
  try {
    const v1::FitResponse fitted = fit(request);
    const v1::SkinModel& model = fitted.used().model();
    reply["fitted"] = v1::elements<float>(fitted.fitted_reflectance());
    reply["window_nm"] = {model.window_min_nm(), model.window_max_nm()};
  } catch (const std::runtime_error& error) {
    reply["remark"] = std::string("No fit: ") + error.what();
  }
}

}  // namespace

int whole_parameter(const PageQuery& query, const std::string& name) {
  return parameter_within(query, name, 0, INT32_MAX);
}

server::HttpReply map_reply(const MappedScan& scan, const PageQuery& query) {
  const Window window = window_in(query, scan.size());
  const std::vector<std::string>& maps = scan.facts().maps;
  const auto name = query.find("name");
  const auto found = name == query.end() ? maps.end() : std::ranges::find(maps, name->second);
  if (found == maps.end()) {
    return bytes_reply<float>({});
  }
  const SampledMaps sampled =
      sample_maps(scan, window, std::array{static_cast<int>(found - maps.begin())});
  server::HttpReply reply = bytes_reply(sampled.maps[0].pixels);
  reply.body.append(sampled.doubtful.begin(), sampled.doubtful.end());
  return reply;
}

server::HttpReply photograph_reply(const MappedScan& scan, const PageQuery& query) {
  return bytes_reply(sample_photograph(scan, window_in(query, scan.size())).pixels);
}

server::HttpReply pixel_reply(const MappedScan& scan, const PageQuery& query,
                              const FitSpectrum& fit) {
  const int first = scan.first_line(whole_parameter(query, "frame"));
  const int lines = std::min(scan.size().lines, scan.lines_present() - first);
  const int line = first + parameter_within(query, "line", 0, lines - 1);
  const int pixel = parameter_within(query, "pixel", 0, scan.size().pixels - 1);
  Json reply;
  {
    const MappedScan::Lines read(scan);
    const LineView maps = read(line);
    reply = {{"is_skin", is_fitted_skin(maps, pixel)},
             {"flags", flag_names(flags_at(maps, pixel))}};
    for (int band = 0; const std::string& name : scan.facts().maps) {
      reply["values"][name] = maps(pixel, band++);
    }
  }
  if (scan.spectra() == nullptr) {
    reply["remark"] = "No spectrum, since the scan is not at hand: " + scan.why_no_spectra();
  } else {
    add_spectrum(*scan.spectra(), line, pixel, fit, reply);
  }
  return server::HttpReply::json(to_text(reply));
}

}  // namespace unscatter::cli
