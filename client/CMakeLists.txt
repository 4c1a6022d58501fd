unscatter_library(client *.cpp)
target_include_directories(unscatter_client PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
target_link_libraries(unscatter_client PUBLIC unscatter::proto)
# A camera's plug-in is a shared library.
set_target_properties(unscatter_client unscatter_proto PROPERTIES POSITION_INDEPENDENT_CODE ON)
unscatter_optimise_lightly(unscatter_client)
