find_package(OpenSSL REQUIRED)
pkg_check_modules(CAIRO REQUIRED IMPORTED_TARGET cairo)

unscatter_library(figures *.cpp)
target_link_libraries(unscatter_figures PUBLIC unscatter::core
                      PRIVATE fmt::fmt OpenSSL::Crypto PkgConfig::CAIRO)
unscatter_optimise_lightly(unscatter_figures)
