if(UNSCATTER_HAVE_CUDA)
  unscatter_library(gpu engine.cpp runtime.cpp timeline.cpp walk.cpp workspace.cpp *.cu)
  target_link_libraries(unscatter_gpu PRIVATE CUDA::cudart_static ${CMAKE_DL_LIBS})
  # Fast math keeps NaN and infinity. Its division, roots and exp are within a few units in the
  # last place, which the tests' tolerances cover.
  target_compile_options(
    unscatter_gpu PRIVATE $<$<COMPILE_LANGUAGE:CUDA>:--expt-relaxed-constexpr --use_fast_math -lineinfo>)
else()
  unscatter_library(gpu engine_without_cuda.cpp)
endif()
target_link_libraries(unscatter_gpu PUBLIC unscatter::core)
