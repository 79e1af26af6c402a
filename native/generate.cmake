# generate(TARGET SCRIPT FILE...) runs dist/codegen/SCRIPT.js, which tsc has compiled by now, and adds the files that it
# writes to the target. SOURCES in src/native/folders.ts names the same inputs.
find_program(NODE_EXECUTABLE NAMES node nodejs)
set(package ${CMAKE_CURRENT_LIST_DIR}/..)
set(generated ${CMAKE_CURRENT_BINARY_DIR}/generated)
file(GLOB_RECURSE generator_inputs CONFIGURE_DEPENDS
  ${package}/dist/base/*.js ${package}/dist/api/*.js ${package}/dist/trace/*.js ${package}/dist/codegen/*.js)

function(generate target script)
  list(TRANSFORM ARGN PREPEND ${generated}/ OUTPUT_VARIABLE files)
  add_custom_command(
    OUTPUT ${files}
    COMMAND ${NODE_EXECUTABLE} ${package}/dist/codegen/${script}.js ${generated}
    DEPENDS ${generator_inputs} ${package}/src/trace/trace.proto
    VERBATIM)
  target_sources(${target} PRIVATE ${files})
  target_include_directories(${target} PRIVATE ${generated})
endfunction()
