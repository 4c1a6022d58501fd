# Apart from the server's target, since a client-only build serves its live view with it.
pkg_check_modules(HTTPLIB REQUIRED IMPORTED_TARGET cpp-httplib)

unscatter_library(http address.cpp http_server.cpp)
target_link_libraries(unscatter_http PUBLIC unscatter::core PRIVATE PkgConfig::HTTPLIB)
unscatter_optimise_lightly(unscatter_http)
