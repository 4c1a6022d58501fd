find_package(spdlog REQUIRED)
pkg_check_modules(PROMETHEUS REQUIRED IMPORTED_TARGET prometheus-cpp-core)
find_library(GRPC_REFLECTION_LIBRARY grpc++_reflection REQUIRED)

# By itself, so that the fuzzer needs no server.
unscatter_library(line_heading line_heading.cpp)
target_link_libraries(unscatter_line_heading PUBLIC unscatter::proto)

unscatter_library(
  server
  bare_server.cpp
  fit.cpp
  forward.cpp
  job_call.cpp
  job_wire.cpp
  line_bytes.cpp
  line_session.cpp
  line_wire.cpp
  listen.cpp
  metrics.cpp
  monte_carlo.cpp
  pipeline.cpp
  scheduler.cpp
  server.cpp
  services.cpp
  skin_wire.cpp
  spectra_wire.cpp
  stream_calibration.cpp
  unmix.cpp)
target_link_libraries(
  unscatter_server
  PUBLIC unscatter::core unscatter::http unscatter::proto
  PRIVATE unscatter::line_heading fmt::fmt spdlog::spdlog PkgConfig::PROMETHEUS ${GRPC_REFLECTION_LIBRARY})
