# cmake -B build -DCMAKE_PREFIX_PATH=WHERE_UNSCATTER_IS_INSTALLED && cmake --build build
cmake_minimum_required(VERSION 3.25)
project(camera_loop LANGUAGES C CXX)

if(NOT TARGET unscatter::client)
  find_package(unscatter 0.1 REQUIRED)
endif()

add_executable(camera_loop camera_loop.cpp)
target_link_libraries(camera_loop PRIVATE unscatter::client)
