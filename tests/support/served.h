#pragma once

#include <memory>
#include <span>
#include <vector>

#include "core/skin/phantom/phantom.h"
#include "server/server.h"
#include "unscatter/client.h"

namespace unscatter::test {

/// A real server on free loopback ports, and a client of it.
struct Served {
  /// On the CPU unless given an engine. The options' addresses are replaced.
  explicit Served(std::shared_ptr<Engine> engine = nullptr,
                  const server::Options& options = {.grace = std::chrono::seconds(1)},
                  const client::ConnectOptions& connecting = {.reconnect = {}});

  server::Server server;
  client::Client client;
};

/// A small phantom, whose skin follows the model, as a camera.
struct Camera {
  explicit Camera(int pixels = 24, int line_count = 8, v1::Priors priors = v1::PRIORS_UNSPECIFIED);

  /// Its maps are then the phantom's truth, but for noise.
  static Camera without_priors(int pixels = 24) { return Camera(pixels, 8, v1::PRIORS_NONE); }

  [[nodiscard]] std::span<const std::byte> line(int index) const;

  /// Opens a stream and sends the references.
  [[nodiscard]] client::LineStream open(const client::Client& client) const;

  skin::Phantom phantom;
  std::vector<std::vector<std::uint16_t>> lines;
  v1::StreamSetup setup;
  v1::References references;
};

}  // namespace unscatter::test
