#include "cli/droplet/radius_report.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "formats/tables/cells.h"

namespace unscatter::cli {
namespace {

struct FlagWords {
  droplets::SizingFlag flag;
  const char* name;
  const char* meaning;
};

constexpr auto kFlagWords = std::to_array<FlagWords>({
    {droplets::kNoSignal, "no_signal", "have no signal, and so no radius"},
    {droplets::kOnTheEdge, "on_the_edge",
     "lie on the table's edge or beyond it; widen --radius-nm"},
    {droplets::kAmbiguous, "ambiguous",
     "are ambiguous: another radius fits nearly as well. A wrong index, polarisation or angle does "
     "that, and so do blurred fringes"},
    {droplets::kSaturated, "saturated", "have saturated pixels, whose angles were left out"},
    {droplets::kMovedByTrack, "moved_by_track", "were moved to another solution by the track"},
    {droplets::kDamaged, "damaged", "are damaged in the movie, and have no radius"},
    {droplets::kNoFringes, "no_fringes",
     "fit even light nearly as well: the droplet may be gone, or its fringes blurred"},
    {droplets::kOneColourDark, "one_colour_dark",
     "have no signal in one colour; if that laser is off, fit the other alone"},
});

std::vector<std::string> names_of(std::uint32_t flags) {
  std::vector<std::string> names;
  for (const FlagWords& words : kFlagWords) {
    if ((flags & words.flag) != 0) {
      names.emplace_back(words.name);
    }
  }
  return names;
}

double radius_of(const droplets::Solution* solution) {
  return solution == nullptr ? NAN : solution->radius_nm;
}

std::string cell_of(double value, int digits) {
  return std::isfinite(value) ? fmt::format(",{:.{}g}", value, digits) : ",";
}

}  // namespace

formats::ResultFile RadiusReport::csv_file(bool has_names) {
  return {
      .name = "radii.csv", .is_ours = [has_names](std::string_view start, bool /*beside_ours*/) {
        return start.starts_with("index,") && start.starts_with("index,name,") == has_names &&
               start.find(",runner_up_nm,ambiguity,flags,flag_names\n") != std::string_view::npos;
      }};
}

std::string RadiusReport::csv_heading() const {
  return fmt::format("index{}{},radius_nm,{},runner_up_nm,ambiguity,flags,flag_names\n",
                     layout_.has_names ? ",name" : "", layout_.period_s ? ",time_s" : "",
                     layout_.colours == 1 ? "residual" : "residual_1,residual_2");
}

std::string RadiusReport::add(const droplets::Sizing& sizing, const std::string& name) {
  const std::uint32_t flags = sizing.flags();
  const double time = static_cast<double>(count_) * layout_.period_s.value_or(1);
  const double ambiguity = sizing.ambiguity().value_or(NAN);
  figure_.add({.time = time,
               .radius_nm = radius_of(sizing.answer()),
               .ambiguity = ambiguity,
               .is_flagged = (flags & ~droplets::kMovedByTrack) != 0,
               .is_moved = sizing.chosen != 0});
  for (const FlagWords& words : kFlagWords) {
    flagged_[words.flag] += (flags & words.flag) != 0 ? 1 : 0;
  }

  std::string row = fmt::format(
      "{}{}{}{}", count_++, layout_.has_names ? fmt::format(",{}", formats::csv_text(name)) : "",
      layout_.period_s ? cell_of(time, 10) : "", cell_of(radius_of(sizing.answer()), 10));
  for (std::size_t colour = 0; colour < layout_.colours; ++colour) {
    row += cell_of(sizing.answer() == nullptr ? NAN : sizing.answer()->residuals.at(colour), 4);
  }
  return fmt::format("{}{}{},{},{}\n", row, cell_of(radius_of(sizing.runner_up()), 10),
                     cell_of(ambiguity, 4), flags, fmt::join(names_of(flags), " "));
}

Json RadiusReport::flag_counts() const {
  Json counts = Json::object();
  for (const FlagWords& words : kFlagWords) {
    counts[words.name] = flagged_.contains(words.flag) ? flagged_.at(words.flag) : 0;
  }
  return counts;
}

std::vector<std::string> RadiusReport::notes() const {
  std::vector<std::string> notes;
  for (const FlagWords& words : kFlagWords) {
    if (const auto found = flagged_.find(words.flag);
        found != flagged_.end() && found->second > 0) {
      notes.push_back(fmt::format("{} of {} {}", found->second, count_, words.meaning));
    }
  }
  return notes;
}

std::string RadiusReport::png(const std::string& title, const std::string& subtitle) const {
  return figure_.png(title, subtitle, layout_.period_s ? "time, s" : "time, in diagrams");
}

Json RadiusReport::json_of(const droplets::Sizing& sizing) {
  return {{"radius_nm", radius_of(sizing.answer())},
          {"residuals",
           sizing.answer() == nullptr ? std::vector<double>() : sizing.answer()->residuals},
          {"runner_up_nm", radius_of(sizing.runner_up())},
          {"ambiguity", or_null(sizing.ambiguity())},
          {"flags", sizing.flags()},
          {"flag_names", names_of(sizing.flags())}};
}

std::optional<double> period_s_of(const std::optional<double>& period_ms) {
  if (!period_ms) {
    return std::nullopt;
  }
  check_within("--period-ms", *period_ms, {.low = 1e-6, .high = 1e9});
  return 1e-3 * *period_ms;
}

}  // namespace unscatter::cli
