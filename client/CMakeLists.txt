unscatter_library(client client.cpp line_stream.cpp link.cpp)
target_include_directories(unscatter_client PUBLIC include)
target_link_libraries(unscatter_client PUBLIC unscatter::proto)
