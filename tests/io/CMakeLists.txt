if(NOT TARGET pipe-run)
    return()
endif()

include_directories(../base)
foreach(name IN ITEMS names layouts watch)
    pyra_add_test(io-${name} SOURCES ${name}.c USES pyra_io)
endforeach()
