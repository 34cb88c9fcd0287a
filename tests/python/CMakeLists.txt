if(NOT PYRAPIPE_PYTHON OR NOT TARGET pipe-run)
    return()
endif()
find_package(Python REQUIRED COMPONENTS Interpreter)

# The arguments are more of its environment.
function(pyra_add_python_test name module)
    add_test(NAME python-${name} COMMAND Python::Interpreter -B
             ${PROJECT_SOURCE_DIR}/tests/harness/harness.py ${CMAKE_CURRENT_SOURCE_DIR}/${module})
    set(environment PIPE_RUN=$<TARGET_FILE:pipe-run> PYTHONPATH=${PROJECT_BINARY_DIR}/python
                    PLUGIN=$<TARGET_FILE:pyra-plugin-flatten> ${ARGN})
    set_tests_properties(python-${name} PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 600
                         ENVIRONMENT "${environment}")
endfunction()

foreach(subject arrays config engine manual processes)
    pyra_add_python_test(${subject} test_${subject}.py)
endforeach()
if(TARGET stand-in)
    pyra_add_python_test(gpu-torch test_card.py CARD_LIBRARY=torch)
    pyra_add_python_test(gpu-cupy test_card.py CARD_LIBRARY=cupy)
    set_tests_properties(python-gpu-torch python-gpu-cupy PROPERTIES RUN_SERIAL ON)
    list(GET PYRAPIPE_CHOSEN_ARCHITECTURES -1 newest)
    pyra_add_python_test(card-rehearsal test_card.py CARD_LIBRARY=stand-in
                         LD_LIBRARY_PATH=$<TARGET_FILE_DIR:stand-in> STAND_IN_ARCHITECTURE=${newest})
endif()
