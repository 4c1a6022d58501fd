# Apart from the server's target, since a client-only build serves its live view with it.
pkg_check_modules(HTTPLIB REQUIRED IMPORTED_TARGET cpp-httplib)

unscatter_library(http address.cpp http_server.cpp listener.cpp)
target_link_libraries(unscatter_http PUBLIC unscatter::core PRIVATE PkgConfig::HTTPLIB)
unscatter_optimise_lightly(unscatter_http)
# It needs the kernel's own <linux/tcp.h>, which clashes with the C library's.
set_source_files_properties(listener.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
