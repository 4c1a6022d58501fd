# Conversions that the command line needs too, and so a client-only build.
unscatter_library(wire droplets.cpp fields.cpp superres.cpp)
target_link_libraries(unscatter_wire PUBLIC unscatter::core unscatter::proto PRIVATE fmt::fmt)
