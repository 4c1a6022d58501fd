find_package(Eigen3 REQUIRED NO_MODULE)
find_package(GTest REQUIRED)
find_package(nlohmann_json REQUIRED)
pkg_check_modules(HTTPLIB REQUIRED IMPORTED_TARGET cpp-httplib)
include(GoogleTest)

set(UNSCATTER_REFERENCE_DIR ${PROJECT_SOURCE_DIR}/../shared
    CACHE PATH "Public measurements that cannot be redistributed; tests skip without them")

add_subdirectory(fuzz)

add_executable(
  unscatter_tests
  api/compatibility_test.cpp
  api/extreme_values_test.cpp
  cli/cli_test.cpp
  cli/mcml_cli_test.cpp
  cli/real_skin_cli_test.cpp
  cli/mpi_cli_test.cpp
  cli/scans_cli_test.cpp
  cli/serve_cli_test.cpp
  cli/spectra_cli_test.cpp
  core/dealer_test.cpp
  core/droplet_test.cpp
  core/estimator_test.cpp
  core/forward_test.cpp
  core/mesh_test.cpp
  core/model_test.cpp
  core/panel_test.cpp
  core/photon_test.cpp
  core/numerics_test.cpp
  core/solvers_test.cpp
  engines/droplet_engine_test.cpp
  engines/default_fit_test.cpp
  engines/line_accuracy_test.cpp
  engines/line_engine_test.cpp
  engines/ordinates_test.cpp
  engines/real_scene_test.cpp
  engines/superres_test.cpp
  engines/walk_accuracy_test.cpp
  engines/walk_engine_test.cpp
  formats/checkpoint_test.cpp
  formats/droplet_files_test.cpp
  formats/envi_test.cpp
  formats/mcml_files_test.cpp
  formats/mesh_files_test.cpp
  formats/spectra_file_test.cpp
  formats/model_and_picture_test.cpp
  fuzz/parsers_test.cpp
  server/admission_test.cpp
  server/frame_stream_test.cpp
  server/lifecycle_test.cpp
  server/line_stream_test.cpp
  server/monte_carlo_test.cpp
  server/operations_test.cpp
  server/scheduler_test.cpp
  server/security_test.cpp
  server/spectra_test.cpp
  server/superres_service_test.cpp
  support/calls.cpp
  support/engines.cpp
  support/files.cpp
  support/model_spectra.cpp
  support/served.cpp
  support/walks.cpp)
unscatter_configure(unscatter_tests)
target_link_libraries(
  unscatter_tests
  PRIVATE unscatter::client unscatter::cpu unscatter::formats unscatter::gpu unscatter::parsers
          unscatter::server Eigen3::Eigen GTest::gmock_main nlohmann_json::nlohmann_json
          PkgConfig::HTTPLIB)
set_source_files_properties(
  support/files.cpp PROPERTIES COMPILE_DEFINITIONS
                               UNSCATTER_REFERENCE_DIR="${UNSCATTER_REFERENCE_DIR}")
# The tests' own code is compiled in half the time this way, and the libraries do the arithmetic.
target_compile_options(unscatter_tests PRIVATE -O1)
add_dependencies(unscatter_tests unscatter)
if(TARGET unscatter-mpi)
  add_dependencies(unscatter_tests unscatter-mpi)
endif()
gtest_discover_tests(unscatter_tests DISCOVERY_MODE PRE_TEST NO_PRETTY_VALUES)

# The scheduler's tests again under ThreadSanitizer, which cannot share a build with the others.
if(NOT CMAKE_CXX_FLAGS_RELEASE MATCHES "sanitize")
  add_executable(scheduler_races server/scheduler_test.cpp ../server/calls.cpp ../server/pipeline.cpp
                                 ../server/scheduler.cpp)
  unscatter_configure(scheduler_races)
  set_target_properties(scheduler_races PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
  target_compile_options(scheduler_races PRIVATE -O1 -g1 -fsanitize=thread)
  target_link_libraries(scheduler_races PRIVATE GTest::gtest_main fmt::fmt -fsanitize=thread)
  add_test(NAME Scheduler.HasNoRaces COMMAND scheduler_races)
endif()
