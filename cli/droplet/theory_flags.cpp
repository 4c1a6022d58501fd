#include "cli/droplet/theory_flags.h"

#include <fmt/format.h>

#include "core/base/check.h"
#include "core/droplets/mie/sphere.h"
#include "wire/droplets.h"

namespace unscatter::cli {
namespace {

void check_count(const char* flag, std::size_t count, const std::vector<std::string>& colours) {
  if (count != colours.size()) {
    throw InvalidInput(
        fmt::format("{} is given {} time{}; expected it once for each colour, in order: {}", flag,
                    count, count == 1 ? "" : "s", fmt::join(colours, ", then ")));
  }
}

}  // namespace

std::vector<double> for_each_colour(const char* flag, const std::vector<std::string>& texts,
                                    const std::vector<std::string>& colours) {
  check_count(flag, texts.size(), colours);
  std::vector<double> numbers(texts.size());
  std::ranges::transform(texts, numbers.begin(), [&](const std::string& text) {
    return parse_numbers(flag, text, ' ', 1, "one number").front();
  });
  return numbers;
}

void TheoryFlags::add_to(std::vector<Flag>& flags, bool required) {
  flags.insert(flags.end(),
               {{.names = "--index",
                 .target = &indices,
                 .help = "The droplet's refractive index, once for each colour",
                 .placeholder = "N",
                 .required = required},
                {.names = "--absorption-index",
                 .target = &absorption_indices,
                 .help = "Its imaginary part, likewise; 0 unless given",
                 .placeholder = "K"},
                {.names = "--polarisation",
                 .target = &polarisations,
                 .help = "The laser's, to the plane of the angles, once for each colour",
                 .required = required,
                 .choices = {"perpendicular", "parallel"}},
                {.names = "--radius-nm",
                 .target = &radius_nm,
                 .help = "The radii to try, such as 1000:16000:2",
                 .placeholder = "MIN:MAX:STEP",
                 .required = required},
                {.names = "--track",
                 .target = &track,
                 .help = "Prefer radii that change smoothly in time"}});
}

std::vector<v1::Scatterer> TheoryFlags::scatterers(const std::vector<std::string>& colours) const {
  const std::vector<double> real = for_each_colour("--index", indices, colours);
  const std::vector<double> imaginary =
      absorption_indices.empty()
          ? std::vector<double>(colours.size())
          : for_each_colour("--absorption-index", absorption_indices, colours);
  check_count("--polarisation", polarisations.size(), colours);
  std::vector<v1::Scatterer> all(colours.size());
  for (std::size_t i = 0; i < all.size(); ++i) {
    const bool is_parallel = polarisations[i] == "parallel";
    droplets::check_index({real[i], imaginary[i]});
    all[i] = wire::to_wire(
        droplets::Scatterer{.index = {real[i], imaginary[i]},
                            .polarisation = is_parallel ? droplets::Polarisation::kParallel
                                                        : droplets::Polarisation::kPerpendicular});
  }
  return all;
}

v1::RadiusGrid TheoryFlags::radii() const {
  if (radius_nm.empty()) {
    throw InvalidInput(
        "--radius-nm is missing; expected it with --index, --polarisation and --track");
  }
  const std::vector<double> numbers =
      parse_numbers("--radius-nm", radius_nm, ':', 3, "MIN:MAX:STEP, such as 1000:16000:2");
  v1::RadiusGrid grid;
  grid.set_min_nm(numbers[0]);
  grid.set_max_nm(numbers[1]);
  grid.set_step_nm(numbers[2]);
  return grid;
}

}  // namespace unscatter::cli
