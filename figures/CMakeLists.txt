find_package(OpenSSL REQUIRED)
find_package(ZLIB REQUIRED)
pkg_check_modules(CAIRO REQUIRED IMPORTED_TARGET cairo)

unscatter_library(figures *.cpp)
target_link_libraries(unscatter_figures PUBLIC unscatter::core
                      PRIVATE fmt::fmt OpenSSL::Crypto PkgConfig::CAIRO ZLIB::ZLIB)
unscatter_optimise_lightly(unscatter_figures)
