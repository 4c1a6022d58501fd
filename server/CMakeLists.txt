find_package(OpenSSL REQUIRED)
find_package(spdlog REQUIRED)
pkg_check_modules(PROMETHEUS REQUIRED IMPORTED_TARGET prometheus-cpp-core)

# By itself, so that the fuzzers need no server.
unscatter_library(tokens security/tokens.cpp)
target_link_libraries(unscatter_tokens PUBLIC unscatter::core PRIVATE fmt::fmt OpenSSL::Crypto)

file(GLOB top CONFIGURE_DEPENDS *.cpp)
unscatter_library(server ${top} base/*.cpp monitoring/*.cpp runtime/*.cpp security/secrets.cpp
                  security/tls.cpp services/*.cpp streams/*.cpp)
unscatter_embed(unscatter_server status_page status_page.html)
target_link_libraries(
  unscatter_server
  PUBLIC unscatter::core unscatter::http unscatter::proto unscatter::wire
  PRIVATE unscatter::tokens fmt::fmt spdlog::spdlog OpenSSL::SSL PkgConfig::PROMETHEUS
          unscatter_reflection)
unscatter_optimise_lightly(unscatter_server)
