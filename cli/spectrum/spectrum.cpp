#include <cmath>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "cli/common/connection.h"
#include "cli/common/console.h"
#include "cli/common/model_flags.h"
#include "core/base/text.h"
#include "figures/skin_spectra.h"
#include "wire/skin.h"

namespace unscatter::cli {
namespace {

/// From MIN:MAX:STEP, or a list with commas.
std::vector<double> parse_wavelengths(const std::string& text) {
  if (text.find(':') == std::string::npos) {
    return parse_numbers("--wavelengths", text, ',', 0,
                         "MIN:MAX:STEP, or numbers with commas between");
  }
  const std::vector<double> range =
      parse_numbers("--wavelengths", text, ':', 3, "MIN:MAX:STEP, such as 400:800:2.5");
  check_within("the MIN of --wavelengths", range[0], skin::kModelledNm);
  check_within("the MAX of --wavelengths", range[1],
               {.low = range[0], .high = skin::kModelledNm.high});
  check_within("the STEP of --wavelengths", range[2],
               {.low = std::max((range[1] - range[0]) / 4095, 1e-6), .high = 1000});
  std::vector<double> wavelengths;
  for (int step = 0; range[0] + step * range[2] <= range[1] + 1e-9; ++step) {
    wavelengths.push_back(std::round(1e9 * (range[0] + step * range[2])) / 1e9);
  }
  return wavelengths;
}

/// A list of values under each column's name.
Json columns_of(const v1::ForwardResponse& response) {
  Json columns = {{"wavelength_nm", response.used().wavelengths_nm()},
                  {"reflectance", response.reflectance()}};
  if (!response.reflectance_se().empty()) {
    columns["reflectance_se"] = response.reflectance_se();
  }
  for (const v1::LayerSpectra& layer : response.layers()) {
    columns[layer.name() + "_mua_per_cm"] = layer.mua_per_cm();
    columns[layer.name() + "_mus_per_cm"] = layer.mus_per_cm();
  }
  columns["g"] = response.layers(0).g();
  return columns;
}

class Spectrum final : public Command {
 public:
  std::vector<Flag> flags() override {
    std::vector<Flag> flags = {{.names = "--melanin",
                                .target = skin_.data(),
                                .help = "Absorption at 694 nm, in 1/cm",
                                .placeholder = "M"},
                               {.names = "--blood",
                                .target = &skin_[1],
                                .help = "Blood's share of the dermis, from 0 to 1",
                                .placeholder = "F"},
                               {.names = "--oxygen",
                                .target = &skin_[2],
                                .help = "Oxygen saturation, from 0 to 1",
                                .placeholder = "S"},
                               {.names = "--scattering",
                                .target = &skin_[3],
                                .help = "Reduced scattering at 500 nm, in 1/cm",
                                .placeholder = "A"},
                               {.names = "--wavelengths",
                                .target = &wavelengths_,
                                .help = "In nm; or a list with commas",
                                .placeholder = "MIN:MAX:STEP"},
                               {.names = "--plot",
                                .target = &plot_,
                                .help = "Also draw the spectrum",
                                .placeholder = "FILE.png"},
                               json_flag(json_)};
    model_.add_to(flags, {"transport", "diffusion", "montecarlo", "delta-eddington"});
    walk_.add_to(flags);
    connection_.add_to(flags);
    return flags;
  }

  void run() override {
    skin::ModelSettings settings = model_.settings();
    const skin::Model usual;
    for (int i = 0; i < skin::kMainMaps; ++i) {
      if (const std::optional<double> value = skin_[i]) {
        const std::string& name = usual[static_cast<skin::Quantity>(i)].name;
        model_.check_not_set(name);
        settings.parameters[name] = *value;
      }
    }
    v1::ForwardRequest request;
    const std::vector<double> wavelengths = parse_wavelengths(wavelengths_);
    request.mutable_wavelengths_nm()->Assign(wavelengths.begin(), wavelengths.end());
    *request.mutable_model() = wire::to_wire(settings);
    request.set_solver(model_.wire_solver());
    *request.mutable_monte_carlo() = walk_.to_wire();

    const formats::Path plot = plot_;
    formats::ResultFolder folder(
        plot.parent_path(),
        {formats::picture_file(plot.filename().string(), "spectra").only_if(!plot_.empty())});
    const Connection connection = connect(connection_);
    catch_interrupts();
    const v1::ForwardResponse response = connection.client.forward(request, with_progress_bar(""));
    if (!plot_.empty()) {
      folder.write(plot.filename().string(),
                   figures::to_png(figures::FitFigure{
                       .title = "Spectrum",
                       .subtitle = fmt::format("By the {} solver", model_.solver),
                       .wavelengths_nm = wavelengths,
                       .panels = {{.summary = "reflectance",
                                   .measured = {response.reflectance().begin(),
                                                response.reflectance().end()}}}}));
      commit(folder);
    }
    say_notes(response.notes());
    print(response);
  }

 private:
  void print(const v1::ForwardResponse& response) const {
    Json columns = columns_of(response);
    const bool walked = response.used().has_monte_carlo();
    if (json_) {
      columns["wavelengths_nm"] = response.used().wavelengths_nm();
      columns["seed"] = walked ? Json(response.used().monte_carlo().seed()) : Json();
      columns["notes"] = response.notes();
      columns["version"] = response.version();
      print_json(columns);
      return;
    }
    if (walked && !walk_.seed) {
      say(fmt::format("Seed {}.", response.used().monte_carlo().seed()));
    }
    std::vector<std::string> cells;
    for (const auto& [name, values] : columns.items()) {
      cells.push_back(name);
    }
    fmt::print("{}\n", fmt::join(cells, ","));
    for (int band = 0; band < response.reflectance_size(); ++band) {
      for (std::size_t column = 0; const Json& values : columns) {
        cells[column++] = fmt::format("{:.7g}", values[band].get<double>());
      }
      fmt::print("{}\n", fmt::join(cells, ","));
    }
  }

  std::array<std::optional<double>, skin::kMainMaps> skin_;
  std::string wavelengths_ = "400:1000:5";
  std::string plot_;
  bool json_ = false;
  ModelFlags model_;
  WalkFlags walk_;
  ConnectionFlags connection_;
};

}  // namespace

std::unique_ptr<Command> spectrum_command() {
  return std::make_unique<Spectrum>();
}

}  // namespace unscatter::cli
