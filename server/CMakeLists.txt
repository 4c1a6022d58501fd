find_package(spdlog REQUIRED)
pkg_check_modules(PROMETHEUS REQUIRED IMPORTED_TARGET prometheus-cpp-core)
pkg_check_modules(HTTPLIB REQUIRED IMPORTED_TARGET cpp-httplib)
find_library(GRPC_REFLECTION_LIBRARY grpc++_reflection REQUIRED)

unscatter_library(
  server
  address.cpp
  bare_server.cpp
  fit.cpp
  forward.cpp
  http_server.cpp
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
  unmix.cpp)
target_link_libraries(
  unscatter_server
  PUBLIC unscatter::core unscatter::proto
  PRIVATE fmt::fmt spdlog::spdlog PkgConfig::PROMETHEUS PkgConfig::HTTPLIB
          ${GRPC_REFLECTION_LIBRARY})
