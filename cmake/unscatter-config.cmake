# find_package(unscatter) gives the target unscatter::client.
include(CMakeFindDependencyMacro)
find_dependency(Protobuf)
find_dependency(PkgConfig)
pkg_check_modules(UNSCATTER_GRPC REQUIRED QUIET IMPORTED_TARGET grpc++ grpc)
include(${CMAKE_CURRENT_LIST_DIR}/unscatter-targets.cmake)
