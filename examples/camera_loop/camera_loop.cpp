// A camera program's loop: send a line, and get its maps before the next one is due.
//
//   camera_loop HOST:PORT
#include <cstdint>
#include <iostream>
#include <span>
#include <vector>

#include <unscatter/client.h>

namespace {

namespace v1 = unscatter::v1;
namespace client = unscatter::client;

constexpr int kPixels = 640;
constexpr double kWhiteCounts = 4000;

/// Stands in for a camera's driver: a BIL line in which every pixel has this reflectance.
std::vector<std::uint16_t> expose(const std::vector<double>& reflectance) {
  std::vector<std::uint16_t> line;
  for (const double band : reflectance) {
    line.insert(line.end(), kPixels, static_cast<std::uint16_t>(kWhiteCounts * band));
  }
  return line;
}

/// What the stand-in sees: a skin of 3 /cm melanin and 1% blood, 70% of which carries oxygen.
const std::vector<double> kWavelengthsNm = {450, 500, 550, 577, 650, 700, 800};
const std::vector<double> kSkin = {0.2415, 0.3269, 0.3076, 0.3095, 0.5685, 0.6117, 0.6290};

void scan(const client::Client& server) {
  v1::StreamSetup setup;
  setup.set_pixels(kPixels);
  setup.mutable_wavelengths_nm()->Assign(kWavelengthsNm.begin(), kWavelengthsNm.end());
  setup.set_sample_type(v1::SAMPLE_TYPE_UINT16);
  setup.set_layout(v1::LAYOUT_BIL);
  setup.set_saturation_level(4095);
  client::LineStream stream = server.open_lines(setup);

  const std::vector<std::uint16_t> white = expose(std::vector<double>(kSkin.size(), 1));
  v1::References references;
  *references.mutable_white() = client::samples_like(setup, std::as_bytes(std::span(white)));
  stream.send_references(references);

  for (std::uint64_t index = 0; index < 10; ++index) {
    const std::vector<std::uint16_t> line = expose(kSkin);
    stream.send(index, std::as_bytes(std::span(line)));
    const std::optional<v1::LineResult> result = stream.receive();
    if (result && result->has_maps()) {
      const std::vector<float> oxygen = client::values(result->maps().oxygen_saturation());
      const std::vector<float> sd = client::values(result->maps().oxygen_saturation_sd());
      std::cout << "line " << index << ": saturation " << oxygen[kPixels / 2] << " +- "
                << sd[kPixels / 2] << '\n';
    } else if (result) {
      std::cout << "line " << index << ": " << result->error() << '\n';
    }
  }
}

}  // namespace

int main(int count, char** arguments) {
  try {
    scan(client::Client(count > 1 ? arguments[1] : "127.0.0.1:50051"));
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
