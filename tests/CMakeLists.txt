find_package(GTest REQUIRED)

# Tests check results, not speed, and compile in half the time this way.
add_compile_options(-O1)

file(GLOB support_sources CONFIGURE_DEPENDS support/*.cpp)
add_library(valuerank_test_support STATIC ${support_sources})
target_include_directories(valuerank_test_support PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(valuerank_test_support PUBLIC valuerank_model GTest::gtest GTest::gmock)

# One program per layer, because a launch costs more than most tests.
function(valuerank_layer_tests layer)
  cmake_parse_arguments(ARG "" "" "RANKS;USING" ${ARGN})
  file(GLOB sources CONFIGURE_DEPENDS ${layer}/*.cpp)
  add_executable(test_${layer} ${sources})
  target_link_libraries(test_${layer} PRIVATE valuerank_${layer} ${ARG_USING} valuerank_test_support)
  if(NOT ARG_RANKS)
    set(ARG_RANKS 1 2 3 4)
  endif()
  foreach(ranks ${ARG_RANKS})
    add_test(NAME ${layer}.${ranks}
             COMMAND ${PROJECT_SOURCE_DIR}/scripts/local-mpi ${MPIEXEC_EXECUTABLE}
                     ${MPIEXEC_NUMPROC_FLAG} ${ranks} $<TARGET_FILE:test_${layer}>)
    set_tests_properties(${layer}.${ranks} PROPERTIES PROCESSORS ${ranks} TIMEOUT 600)
  endforeach()
endfunction()

valuerank_layer_tests(base RANKS 1)
valuerank_layer_tests(kernels RANKS 1 USING hwy::hwy)
valuerank_layer_tests(parallel)
valuerank_layer_tests(model)
valuerank_layer_tests(io USING LibArchive::LibArchive)
valuerank_layer_tests(generators)
valuerank_layer_tests(classes)
valuerank_layer_tests(verification)
valuerank_layer_tests(pagerank)
valuerank_layer_tests(reversal)
valuerank_layer_tests(evaluation USING valuerank_generators)
valuerank_layer_tests(control USING valuerank_generators)
valuerank_layer_tests(sampling)
add_subdirectory(fuzz)

# The program's own tests read its files with h5py, which the first python3 on the path may lack.
function(has_h5py result python)
  execute_process(COMMAND ${python} -c "import h5py" RESULT_VARIABLE status ERROR_QUIET)
  if(NOT status EQUAL 0)
    set(${result} FALSE PARENT_SCOPE)
  endif()
endfunction()
find_program(VALUERANK_PYTHON python3 VALIDATOR has_h5py)

# Status 77 is a skip: for want of PT-Scotch, or of leave to make namespaces.
function(valuerank_script_test name script ranks)
  add_test(NAME ${name} COMMAND ${ARGN} ${VALUERANK_PYTHON} ${CMAKE_CURRENT_SOURCE_DIR}/${script})
  set(mpiexec "${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG}")
  set_tests_properties(${name} PROPERTIES PROCESSORS ${ranks} TIMEOUT 900 SKIP_RETURN_CODE 77 ENVIRONMENT
    "VALUERANK=$<TARGET_FILE:valuerank>;MPIEXEC=${mpiexec};LAUNCHER=${mpiexec} ${ranks}")
endfunction()

set(local_mpi ${PROJECT_SOURCE_DIR}/scripts/local-mpi)
file(GLOB scripts RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} CONFIGURE_DEPENDS cli/test_*.py)
foreach(script ${scripts})
  string(REGEX REPLACE "cli/test_(.*)\\.py$" "cli.\\1" name ${script})
  foreach(ranks 1 2 3 4)
    valuerank_script_test(${name}.${ranks} ${script} ${ranks} ${local_mpi})
  endforeach()
endforeach()
foreach(name checkpoints faults memory partitions postprocessing provenance scaling)
  valuerank_script_test(cli.${name} cli/${name}.py 3 ${local_mpi})
endforeach()

# These run scripts, which must set MPI up by themselves.
add_custom_target(benchmark_programs ALL DEPENDS petsc_driver bandwidth)
foreach(script cli/experiments cli/benchmark cluster/network cluster/slurm)
  string(REPLACE / . name ${script})
  valuerank_script_test(${name} ${script}.py 2)
endforeach()

if(VALUERANK_64BIT_INDICES)
  get_directory_property(all_tests TESTS)
  set_property(TEST ${all_tests} APPEND PROPERTY ENVIRONMENT WIDE_INDICES=1)
  # The benchmark gives its PETSc peer files with 32-bit integers.
  set_tests_properties(cli.benchmark PROPERTIES DISABLED TRUE)
endif()
