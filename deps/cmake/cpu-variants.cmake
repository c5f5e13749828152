# Lists ggml's CPU variants in cpu_modules, and gives each a small program that prints how well it suits this machine.
# It is the score that ggml loads by, so the build and the loader cannot disagree.
set(cpu_modules ${GGML_AVAILABLE_BACKENDS})
list(FILTER cpu_modules INCLUDE REGEX "^ggml-cpu-")

add_custom_target(cpu-scores)
foreach(module IN LISTS cpu_modules)
  add_executable(score-${module} EXCLUDE_FROM_ALL deps/cmake/cpu-score.cpp $<TARGET_OBJECTS:${module}-feats>)
  set_target_properties(score-${module} PROPERTIES
    OUTPUT_NAME ${module}
    RUNTIME_OUTPUT_DIRECTORY "$<1:${CMAKE_BINARY_DIR}/scores>")
  add_dependencies(cpu-scores score-${module})
endforeach()
