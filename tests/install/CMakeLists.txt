# These build the project anew, so a sanitizer would add nothing.
if(PYRAPIPE_SANITIZE)
    return()
endif()

add_test(NAME install-configure
         COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/configure.sh ${PROJECT_SOURCE_DIR})

foreach(way deb fetch pip)
    add_test(NAME install-${way} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/${way}.sh ${PROJECT_SOURCE_DIR})
    set_tests_properties(install-${way} PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 1800 PROCESSORS 2)
endforeach()
