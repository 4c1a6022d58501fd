unscatter_library(wire *.cpp)
target_link_libraries(unscatter_wire PUBLIC unscatter::core unscatter::proto PRIVATE fmt::fmt)
unscatter_optimise_lightly(unscatter_wire)
