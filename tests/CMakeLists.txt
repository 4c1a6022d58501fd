find_package(Eigen3 REQUIRED NO_MODULE)
find_package(GTest REQUIRED)
find_package(nlohmann_json REQUIRED)
pkg_check_modules(HTTPLIB REQUIRED IMPORTED_TARGET cpp-httplib)
include(GoogleTest)

set(UNSCATTER_REFERENCE_DIR ${PROJECT_SOURCE_DIR}/../shared
    CACHE PATH "Public measurements that cannot be redistributed; tests skip without them")

add_subdirectory(fuzz)

add_executable(unscatter_tests)
unscatter_sources(unscatter_tests *_test.cpp support/*.cpp)
unscatter_configure(unscatter_tests)
target_link_libraries(
  unscatter_tests
  PRIVATE unscatter::client unscatter::cpu unscatter::figures unscatter::formats unscatter::gpu
          unscatter::parsers unscatter::server Eigen3::Eigen GTest::gmock_main
          nlohmann_json::nlohmann_json PkgConfig::HTTPLIB)
set_source_files_properties(
  support/files.cpp PROPERTIES COMPILE_DEFINITIONS
                               UNSCATTER_REFERENCE_DIR="${UNSCATTER_REFERENCE_DIR}")
unscatter_optimise_lightly(unscatter_tests)
add_dependencies(unscatter_tests unscatter)
if(TARGET unscatter-mpi)
  add_dependencies(unscatter_tests unscatter-mpi)
endif()
gtest_discover_tests(unscatter_tests DISCOVERY_MODE PRE_TEST NO_PRETTY_VALUES)

# The tests of the scheduler and the thread pool again under ThreadSanitizer, which cannot share a build with the others.
if(NOT CMAKE_CXX_FLAGS_RELEASE MATCHES "sanitize")
  add_executable(scheduler_races core/base/base_test.cpp server/runtime/scheduler_test.cpp
                                 ../core/base/cgroup.cpp ../core/base/parallel.cpp
                                 ../core/base/text.cpp ../server/runtime/calls.cpp
                                 ../server/runtime/pipeline.cpp ../server/runtime/scheduler.cpp)
  unscatter_configure(scheduler_races)
  set_target_properties(scheduler_races PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
  target_compile_options(scheduler_races PRIVATE -O1 -g1 -fsanitize=thread)
  target_link_libraries(scheduler_races PRIVATE GTest::gmock_main fmt::fmt -fsanitize=thread)
  add_test(NAME Scheduler.HasNoRaces COMMAND scheduler_races)
endif()
