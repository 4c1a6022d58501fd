find_package(ICU REQUIRED COMPONENTS i18n uc)
find_package(nlohmann_json REQUIRED)
find_package(PNG REQUIRED)
find_package(tomlplusplus REQUIRED)
find_package(ZLIB REQUIRED)
find_package(Eigen3 REQUIRED NO_MODULE)
find_package(PkgConfig REQUIRED)
pkg_check_modules(ARRAYS REQUIRED IMPORTED_TARGET hdf5 libtiff-4 matio pugixml)
# Debian's NIFTIConfig.cmake names files that no package has.
find_path(NIFTI_INCLUDE_DIR nifti2_io.h PATH_SUFFIXES nifti REQUIRED)
find_library(NIFTI_LIBRARY nifti2 REQUIRED)

unscatter_library(formats *.cpp)
target_link_libraries(
  unscatter_formats
  PUBLIC unscatter::core
  PRIVATE Eigen3::Eigen fmt::fmt ICU::i18n ICU::uc nlohmann_json::nlohmann_json PkgConfig::ARRAYS
          PNG::PNG tomlplusplus::tomlplusplus ${NIFTI_LIBRARY} ZLIB::ZLIB)
target_include_directories(unscatter_formats SYSTEM PRIVATE ${NIFTI_INCLUDE_DIR})
