# One file for each family of benchmarks.
file(GLOB families CONFIGURE_DEPENDS *.cmake)
foreach(family IN LISTS families)
    include(${family})
endforeach()
