find_package(Eigen3 REQUIRED NO_MODULE)
find_path(RANDOM123_INCLUDE_DIR Random123/philox.h REQUIRED)

unscatter_library(core *.cpp)
target_include_directories(unscatter_core SYSTEM PUBLIC ${RANDOM123_INCLUDE_DIR})
target_link_libraries(unscatter_core PRIVATE Eigen3::Eigen fmt::fmt Threads::Threads)
set_source_files_properties(base/version.cpp PROPERTIES COMPILE_DEFINITIONS
                                                        UNSCATTER_VERSION="${PROJECT_VERSION}")
if(CMAKE_CXX_FLAGS_RELEASE MATCHES "sanitize")
  # Their small matrices would take half a minute for every table and phantom. Eigen allocates
  # differently under a sanitizer, so these files need a copy of their own.
  set_source_files_properties(skin/solvers/adding_doubling.cpp skin/phantom/eigenmodes.cpp PROPERTIES
                              COMPILE_OPTIONS "-O3;-fno-sanitize=all;-DEigen=PlainEigen")
endif()
