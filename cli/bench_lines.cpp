#include "cli/bench_lines.h"

#include <future>

#include "core/stopwatch.h"
#include "formats/envi_writer.h"
#include "unscatter/client.h"

namespace unscatter::cli {
namespace {

constexpr int kLinesOfEachTone = 16;

std::span<const std::byte> bytes_of(const std::vector<std::uint16_t>& line) {
  return std::as_bytes(std::span(line));
}

}  // namespace

BenchCamera::BenchCamera() : phantom_({.lines = kLinesOfEachTone}) {
  const skin::Phantom dark_skin({.lines = kLinesOfEachTone, .melanin_per_cm = 11, .seed = 2});
  for (int line = 0; line < kLinesOfEachTone; ++line) {
    lines_.push_back(phantom_.raw_line(line));
    lines_.push_back(dark_skin.raw_line(line));
  }
}

std::span<const std::byte> BenchCamera::line(int index) const {
  return bytes_of(lines_[index % lines_.size()]);
}

client::LineStream BenchCamera::open(const std::string& address, const Load& load) const {
  v1::StreamSetup setup;
  setup.set_pixels(phantom_.format().pixels);
  setup.mutable_wavelengths_nm()->Assign(phantom_.wavelengths_nm().begin(),
                                         phantom_.wavelengths_nm().end());
  setup.set_sample_type(v1::SAMPLE_TYPE_UINT16);
  setup.set_layout(v1::LAYOUT_BIL);
  setup.mutable_outputs()->set_standard_deviations(true);
  setup.mutable_outputs()->set_dermal_absorption(load.dermal_absorption);
  v1::References references;
  *references.mutable_white() = client::samples_like(setup, bytes_of(phantom_.white()));
  *references.mutable_dark() = client::samples_like(setup, bytes_of(phantom_.dark()));

  client::LineStream stream = client::Client(address).open_lines(setup);
  stream.send_references(references);
  for (int index = 0; index < load.warm_up; ++index) {
    stream.send(index, line(index));
    stream.receive();
  }
  return stream;
}

Measurement BenchCamera::run(client::LineStream& stream, const Load& load) const {
  Measurement result;
  pump(
      stream, load.lines, load.pace, [&](int index) { return line(index); },
      [&](const v1::LineResult& answer, double round_trip_seconds) {
        result.round_trip.add(round_trip_seconds);
        result.kernels.add(answer.timing().kernel_seconds());
        result.device.add(answer.timing().device_seconds());
      });
  return result;
}

Measurement BenchCamera::measure(const std::string& address, const Load& load) const {
  std::vector<client::LineStream> streams;
  streams.reserve(load.streams);
  for (int i = 0; i < load.streams; ++i) {
    streams.push_back(open(address, load));
  }

  const Stopwatch stopwatch;
  std::vector<std::future<Measurement>> cameras;
  cameras.reserve(streams.size());
  for (client::LineStream& stream : streams) {
    cameras.push_back(std::async(std::launch::async, [&] { return run(stream, load); }));
  }
  Measurement total{.computed_on = streams.front().opened().device()};
  for (std::future<Measurement>& camera : cameras) {
    const Measurement one = camera.get();
    total.round_trip.add(one.round_trip);
    total.kernels.add(one.kernels);
    total.device.add(one.device);
  }
  total.lines_per_second = static_cast<double>(total.round_trip.count()) / stopwatch.seconds();
  return total;
}

void BenchCamera::write_scan(const formats::Path& folder, int lines) const {
  const auto write = [&](const char* name, int count, const LineSource& source) {
    formats::EnviWriter writer(folder / name, {.samples = phantom_.format().pixels,
                                               .lines = count,
                                               .bands = phantom_.format().bands,
                                               .type = formats::envi_type(formats::kEnviUint16),
                                               .wavelengths_nm = phantom_.wavelengths_nm()});
    for (int index = 0; index < count; ++index) {
      writer.append(source(index));
    }
    writer.commit();
  };
  write("white.hdr", 1, [&](int) { return bytes_of(phantom_.white()); });
  write("dark.hdr", 1, [&](int) { return bytes_of(phantom_.dark()); });
  write("scan.hdr", lines, [&](int index) { return line(index); });
}

}  // namespace unscatter::cli
