find_package(OpenSSL REQUIRED)
find_package(spdlog REQUIRED)
pkg_check_modules(PROMETHEUS REQUIRED IMPORTED_TARGET prometheus-cpp-core)
find_library(GRPC_REFLECTION_LIBRARY grpc++_reflection REQUIRED)

# By themselves, so that the fuzzers need no server.
unscatter_library(server_parsers line_heading.cpp tokens.cpp)
target_link_libraries(unscatter_server_parsers PUBLIC unscatter::core unscatter::proto
                      PRIVATE fmt::fmt OpenSSL::Crypto)

unscatter_library(
  server
  bare_server.cpp
  calls.cpp
  droplets.cpp
  fit.cpp
  forward.cpp
  frame_session.cpp
  guard.cpp
  job_call.cpp
  job_wire.cpp
  line_bytes.cpp
  line_session.cpp
  line_wire.cpp
  listen.cpp
  log.cpp
  metrics.cpp
  monte_carlo.cpp
  options.cpp
  ordinates.cpp
  pages.cpp
  pipeline.cpp
  real_time_stream.cpp
  reflection_limit.cpp
  resources.cpp
  scheduler.cpp
  secrets.cpp
  server.cpp
  services.cpp
  skin_wire.cpp
  spectra_wire.cpp
  status.cpp
  stream_calibration.cpp
  superres.cpp
  tls.cpp
  unmix.cpp
  warm_up.cpp)
unscatter_embed(unscatter_server status_page.html)
target_link_libraries(
  unscatter_server
  PUBLIC unscatter::core unscatter::http unscatter::proto unscatter::wire
  PRIVATE unscatter::server_parsers fmt::fmt spdlog::spdlog OpenSSL::SSL PkgConfig::PROMETHEUS
          ${GRPC_REFLECTION_LIBRARY})
