find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)

# What both executables use. It has no gRPC.
unscatter_library(commands arguments.cpp console.cpp mcml_job.cpp settings.cpp)
target_link_libraries(
  unscatter_commands
  PUBLIC unscatter::formats fmt::fmt nlohmann_json::nlohmann_json Threads::Threads
  PRIVATE CLI11::CLI11)

add_executable(
  unscatter
  connection.cpp
  droplet/fit.cpp
  droplet/movie.cpp
  droplet/movie_outputs.cpp
  droplet/optics.cpp
  droplet/optics_report.cpp
  droplet/phantom.cpp
  droplet/radius_report.cpp
  droplet/theory_flags.cpp
  fit.cpp
  fit_report.cpp
  info.cpp
  invert.cpp
  live_view.cpp
  main.cpp
  mcml.cpp
  mcml_wire.cpp
  model_flags.cpp
  ordinates.cpp
  ordinates_wire.cpp
  phantom.cpp
  pump.cpp
  scan_input.cpp
  scan_mask.cpp
  scan_outputs.cpp
  scan_preview.cpp
  scan_record.cpp
  scan_references.cpp
  scan_report.cpp
  scan_stream.cpp
  scan_summary.cpp
  spectrum.cpp
  status.cpp
  superres/envi_frames.cpp
  superres/nifti_frames.cpp
  superres/superres.cpp
  white_advice.cpp)
unscatter_configure(unscatter)
unscatter_embed(unscatter live_view.html)
target_link_libraries(unscatter PRIVATE unscatter::client unscatter::commands unscatter::http
                                        unscatter::wire)

if(UNSCATTER_CLIENT_ONLY)
  target_compile_definitions(unscatter PRIVATE UNSCATTER_CLIENT_ONLY)
else()
  target_sources(unscatter PRIVATE bench.cpp bench_accuracy.cpp bench_band_shape.cpp bench_droplets.cpp bench_figures.cpp bench_lines.cpp
                                   bench_mcml.cpp bench_ordinates.cpp bench_soak.cpp bench_spectra.cpp
                                   bench_superres.cpp child_process.cpp serve.cpp)
  target_link_libraries(unscatter PRIVATE unscatter::server)
  target_sources(unscatter_commands PRIVATE engines.cpp)
  target_link_libraries(unscatter_commands PUBLIC unscatter::cpu unscatter::gpu)
  add_subdirectory(mpi)
endif()
