# Enables CUDA if it is wanted and nvcc is found, and sets UNSCATTER_HAVE_CUDA.
set(UNSCATTER_HAVE_CUDA OFF)
if(NOT UNSCATTER_CUDA)
  message(STATUS "UNSCATTER_CUDA is off: building for the CPU only")
  return()
endif()

# Looked for at every configuration, so that a toolkit installed later is picked up.
if(NOT CMAKE_CUDA_COMPILER)
  find_program(nvcc NAMES $ENV{CUDACXX} nvcc PATHS /usr/local/cuda/bin NO_CACHE)
  if(NOT nvcc)
    message(STATUS "nvcc was not found: building for the CPU only. "
                   "Install the CUDA Toolkit (12 or later) to use a GPU.")
    return()
  endif()
  execute_process(COMMAND ${nvcc} --help OUTPUT_VARIABLE help ERROR_QUIET)
  if(NOT help MATCHES "c\\+\\+20")
    message(STATUS "${nvcc} cannot compile C++20: building for the CPU only. "
                   "Install the CUDA Toolkit (12 or later) to use a GPU.")
    return()
  endif()
  set(CMAKE_CUDA_COMPILER ${nvcc} CACHE FILEPATH "The CUDA compiler" FORCE)
endif()

# Machine code for Hopper, and PTX that the driver compiles for any other card from Turing on.
if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
  set(CMAKE_CUDA_ARCHITECTURES 75-virtual 90-real CACHE STRING "GPU architectures")
endif()
# A driver cannot compile the PTX of a toolkit newer than itself, so packages hold machine code for
# each generation that the toolkit knows. That of 8.6 also runs on 8.9.
if(UNSCATTER_ALL_GPUS)
  execute_process(COMMAND ${CMAKE_CUDA_COMPILER} --list-gpu-code OUTPUT_VARIABLE known)
  set(CMAKE_CUDA_ARCHITECTURES 75)
  foreach(generation 80 86 90 100 120)
    if(known MATCHES "sm_${generation}")
      list(APPEND CMAKE_CUDA_ARCHITECTURES ${generation}-real)
    endif()
  endforeach()
endif()
set(CMAKE_CUDA_RUNTIME_LIBRARY Static)
enable_language(CUDA)
set(CMAKE_CUDA_STANDARD 20)
# Debian 12's CMake is one patch release too old to know this flag.
set(CMAKE_CUDA20_STANDARD_COMPILE_OPTION -std=c++20)
set(CMAKE_CUDA20_EXTENSION_COMPILE_OPTION -std=c++20)
find_package(CUDAToolkit REQUIRED)
set(UNSCATTER_HAVE_CUDA ON)
