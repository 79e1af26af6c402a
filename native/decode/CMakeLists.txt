# The Node-API addon. cmake-js supplies the headers; without it (a plain CMake build of the recorder) there is no addon.
if(NOT CMAKE_JS_INC)
  return()
endif()

add_library(decode SHARED addon.cpp decoder.cpp demangle.cpp ${CMAKE_JS_SRC})
include(../generate.cmake)
generate(decode write-format trace_format.h)
target_include_directories(decode SYSTEM PRIVATE ${CMAKE_JS_INC})
target_compile_definitions(decode PRIVATE NAPI_VERSION=8 NAPI_CPP_EXCEPTIONS NODE_ADDON_API_CPP_EXCEPTIONS_ALL)
target_compile_features(decode PRIVATE cxx_std_17)
target_link_libraries(decode PRIVATE ${CMAKE_JS_LIB})
set_target_properties(decode PROPERTIES PREFIX "" SUFFIX ".node" CXX_VISIBILITY_PRESET hidden)
