find_package(Eigen3 REQUIRED NO_MODULE)
find_path(RANDOM123_INCLUDE_DIR Random123/philox.h REQUIRED)

unscatter_library(
  core
  check.cpp
  parallel.cpp
  text.cpp
  version.cpp
  imaging/band.cpp
  imaging/calibration.cpp
  imaging/panel_finder.cpp
  imaging/panel_white.cpp
  imaging/response_matrix.cpp
  imaging/uncalibrated.cpp
  mcml/batch.cpp
  mcml/dealer.cpp
  mcml/results.cpp
  mcml/rounds.cpp
  mcml/run.cpp
  mcml/simulation.cpp
  mie/alignment.cpp
  mie/diagram_fit.cpp
  mie/fan.cpp
  mie/frame_engine.cpp
  mie/frame_plan.cpp
  mie/optics.cpp
  mie/phantom.cpp
  mie/pixel_map.cpp
  mie/shadow.cpp
  mie/sizing.cpp
  mie/sphere.cpp
  mie/table.cpp
  mie/theory.cpp
  mie/track.cpp
  numerics/chebyshev.cpp
  numerics/log_histogram.cpp
  optics/chromophores.cpp
  optics/colour.cpp
  ordinates/ball.cpp
  ordinates/body.cpp
  ordinates/directions.cpp
  ordinates/problem.cpp
  ordinates/schedule.cpp
  ordinates/setup.cpp
  ordinates/solver.cpp
  ordinates/transport.cpp
  passes/agenda.cpp
  skin/derived/indices.cpp
  skin/derived/unmixing.cpp
  skin/fit/fit_plan.cpp
  skin/fit/forward_tables.cpp
  skin/fit/part_scatter.cpp
  skin/fit/skin_limits.cpp
  skin/line_plan.cpp
  skin/model/model.cpp
  skin/model/parameters.cpp
  skin/model/tissue_table.cpp
  skin/phantom/anatomy.cpp
  skin/phantom/direct_spectra.cpp
  skin/phantom/eigenmodes.cpp
  skin/phantom/phantom.cpp
  skin/phantom/population.cpp
  skin/phantom/scene.cpp
  skin/solvers/adding_doubling.cpp
  skin/solvers/layered_diffusion.cpp
  skin/solvers/reweighted_table.cpp
  skin/solvers/spectrum.cpp
  skin/solvers/transport_table.cpp
  superres/imaging.cpp
  superres/registration.cpp
  superres/series.cpp
  superres/settings.cpp
  superres/survey.cpp
  superres/volume.cpp)
target_include_directories(unscatter_core SYSTEM PUBLIC ${RANDOM123_INCLUDE_DIR})
target_link_libraries(unscatter_core PRIVATE Eigen3::Eigen fmt::fmt Threads::Threads)
set_source_files_properties(version.cpp PROPERTIES COMPILE_DEFINITIONS
                                                   UNSCATTER_VERSION="${PROJECT_VERSION}")
if(CMAKE_CXX_FLAGS_RELEASE MATCHES "sanitize")
  # Its small matrices would take half a minute for every table and phantom.
  set_source_files_properties(skin/solvers/adding_doubling.cpp PROPERTIES COMPILE_OPTIONS "-O3;-fno-sanitize=all")
endif()
