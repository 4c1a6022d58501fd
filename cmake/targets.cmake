# What every hand-written target shares: the include root and the warnings.
function(unscatter_configure target)
  target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR})
  set_target_properties(${target} PROPERTIES COMPILE_WARNING_AS_ERROR
                                             ${UNSCATTER_WARNINGS_AS_ERRORS})
  if(NOT MSVC)
    # Designated initialisers leave members at their defaults on purpose. nvcc's generated code
    # cannot pass -Wpedantic.
    set(warnings -Wall -Wextra -Wshadow -Wno-missing-field-initializers)
    list(JOIN warnings "," for_nvcc)
    target_compile_options(
      ${target} PRIVATE "$<$<COMPILE_LANGUAGE:CXX>:${warnings};-Wpedantic;-Wfloat-conversion>"
                        "$<$<COMPILE_LANGUAGE:CUDA>:-Xcompiler=${for_nvcc}>")
  endif()
endfunction()

# For targets that only pass data along. This halves the time that they take to compile.
function(unscatter_optimise_lightly target)
  target_compile_options(${target} PRIVATE $<$<AND:$<CONFIG:Release>,$<NOT:$<CXX_COMPILER_ID:MSVC>>>:-O1>)
endfunction()

# unscatter_sources(TARGET PATTERN...) adds the files that match, in folders at any depth.
function(unscatter_sources target)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${ARGN})
  target_sources(${target} PRIVATE ${sources})
endfunction()

# unscatter_library(NAME PATTERN...) makes the static library unscatter::NAME.
function(unscatter_library name)
  add_library(unscatter_${name} STATIC)
  add_library(unscatter::${name} ALIAS unscatter_${name})
  if(ARGN)
    unscatter_sources(unscatter_${name} ${ARGN})
  endif()
  unscatter_configure(unscatter_${name})
endfunction()

# unscatter_embed(TARGET NAME FILE...) lets the target's sources include NAME.inc, which has
# {"name", "contents"} for each file.
function(unscatter_embed target name)
  set(entries "")
  foreach(file IN LISTS ARGN)
    file(READ ${file} contents)
    cmake_path(GET file FILENAME own)
    string(APPEND entries "{\"${own}\", R\"embedded(${contents})embedded\"},\n")
  endforeach()
  file(CONFIGURE OUTPUT ${name}.inc CONTENT "@entries@" @ONLY)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${ARGN})
  # As a system header, since a long script passes the length that every compiler must take.
  target_include_directories(${target} SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
endfunction()
