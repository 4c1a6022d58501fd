find_package(tomlplusplus REQUIRED)
pkg_check_modules(CAIRO REQUIRED IMPORTED_TARGET cairo)
# Debian's NIFTIConfig.cmake names files that no package has.
find_path(NIFTI_INCLUDE_DIR nifti2_io.h PATH_SUFFIXES nifti REQUIRED)
find_library(NIFTI_LIBRARY nifti2 REQUIRED)
find_library(ZNZ_LIBRARY znz REQUIRED)

unscatter_library(
  formats
  axis_unit.cpp
  canvas.cpp
  capture_folder.cpp
  chart.cpp
  checkpoint.cpp
  colour_map.cpp
  delimited.cpp
  diagram_file.cpp
  droplet_figure.cpp
  envi_fields.cpp
  envi_header.cpp
  envi_reader.cpp
  envi_wavelengths.cpp
  envi_writer.cpp
  files.cpp
  fit_figure.cpp
  gmsh.cpp
  html.cpp
  light_figure.cpp
  map_figure.cpp
  mci.cpp
  mcml_figure.cpp
  mco.cpp
  mesh_file.cpp
  mesh_lines.cpp
  mesh_tables.cpp
  model_file.cpp
  movie.cpp
  nifti.cpp
  optics_file.cpp
  problem_file.cpp
  resolved_figure.cpp
  sensor_picture.cpp
  settings_file.cpp
  spectra_axis.cpp
  spectra_file.cpp
  spectra_layout.cpp
  toml_kind.cpp
  vtu.cpp)
target_link_libraries(
  unscatter_formats
  PUBLIC unscatter::core
  PRIVATE fmt::fmt tomlplusplus::tomlplusplus PkgConfig::CAIRO ${NIFTI_LIBRARY} ${ZNZ_LIBRARY})
target_include_directories(unscatter_formats SYSTEM PRIVATE ${NIFTI_INCLUDE_DIR})
