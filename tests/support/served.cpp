#include "tests/support/served.h"

#include <utility>

#include "cpu/engine.h"

namespace unscatter::test {

namespace {

server::Options on_free_ports(server::Options options) {
  options.listen = options.metrics = server::Address{.host = "127.0.0.1"};
  return options;
}

}  // namespace

Served::Served(std::shared_ptr<Engine> engine, const server::Options& options,
               const client::ConnectOptions& connecting)
    : server(engine ? std::move(engine) : cpu::make_engine(), on_free_ports(options)),
      client(server.address(), connecting) {}

Camera::Camera(int pixels, int line_count, v1::Priors priors)
    : phantom({.scene = {.kind = skin::Scene::Kind::kPatch, .pixels = pixels, .lines = line_count},
               .ideal = true}) {
  for (int index = 0; index < line_count; ++index) {
    lines.push_back(phantom.raw_line(index));
  }
  setup.set_pixels(pixels);
  setup.mutable_wavelengths_nm()->Assign(phantom.wavelengths_nm().begin(),
                                         phantom.wavelengths_nm().end());
  setup.set_sample_type(v1::SAMPLE_TYPE_UINT16);
  setup.set_layout(v1::LAYOUT_BIL);
  setup.mutable_model()->set_priors(priors);
  *references.mutable_white() =
      client::samples_like(setup, std::as_bytes(std::span(phantom.white())));
  *references.mutable_dark() =
      client::samples_like(setup, std::as_bytes(std::span(phantom.dark())));
}

std::span<const std::byte> Camera::line(int index) const {
  return std::as_bytes(std::span(lines[index % lines.size()]));
}

client::LineStream Camera::open(const client::Client& client) const {
  client::LineStream stream = client.open_lines(setup);
  stream.send_references(references);
  return stream;
}

}  // namespace unscatter::test
