add_executable(cutrace_probe probe.c)
set_target_properties(cutrace_probe PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${CMAKE_LIBRARY_OUTPUT_DIRECTORY}")
target_link_libraries(cutrace_probe PRIVATE ${CMAKE_DL_LIBS})
