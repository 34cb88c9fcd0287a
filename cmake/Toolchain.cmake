# Compiler settings, and the helper that makes one target of each folder.

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

# The build tree has the installed layout, so one relative path finds the plugins in both.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${CMAKE_INSTALL_BINDIR})
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${CMAKE_INSTALL_LIBDIR})
set(CMAKE_ARCHIVE_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY})
set(PYRAPIPE_HOME ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/pyrapipe)
file(RELATIVE_PATH PYRAPIPE_LIBDIR_FROM_BINDIR
     ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
set(CMAKE_BUILD_RPATH_USE_ORIGIN ON)

# Workers are started by posix_spawn with every other descriptor closed, which came with 2.34.
include(CheckCSourceCompiles)
check_c_source_compiles("
    #include <features.h>
    _Static_assert(__GLIBC_PREREQ(2, 34), \"too old\");
    int main(void) { return 0; }" PYRAPIPE_HAS_GLIBC_2_34)
if(NOT PYRAPIPE_HAS_GLIBC_2_34)
    unset(PYRAPIPE_HAS_GLIBC_2_34 CACHE) # ask again after an upgrade
    message(FATAL_ERROR "pyrapipe needs glibc 2.34 or later, as in Ubuntu 22.04, Debian 12, RHEL 9 "
                        "and JetPack 6. This compiler has an older one, or another C library.")
endif()

add_compile_definitions(_GNU_SOURCE)
add_compile_options(-Wall -Wextra -Wshadow -Wconversion -Wformat=2 -Wundef -Wvla
                    "$<$<COMPILE_LANGUAGE:C>:-Wstrict-prototypes;-Wmissing-prototypes>")
if(PYRAPIPE_WERROR)
    add_compile_options(-Werror)
endif()
if(PYRAPIPE_SANITIZE)
    add_compile_options(-fsanitize=${PYRAPIPE_SANITIZE} -fno-sanitize-recover=all -g1
                        -fno-omit-frame-pointer)
    add_link_options(-fsanitize=${PYRAPIPE_SANITIZE})
endif()

find_package(Threads REQUIRED)
if(SKBUILD) # pip cannot install pipe-run's libraries, and arrays need none of them
    find_package(PkgConfig)
    if(PkgConfig_FOUND)
        pkg_check_modules(CLI_LIBRARIES libuv libpng jansson)
    endif()
    if(NOT CLI_LIBRARIES_FOUND)
        message(WARNING "pyrapipe: the wheel will lack pipe-run")
        set(PYRAPIPE_CLI OFF)
    endif()
else()
    find_package(PkgConfig REQUIRED)
endif()
if(PYRAPIPE_CLI)
    pkg_check_modules(LIBUV REQUIRED IMPORTED_TARGET libuv)
endif()

add_library(pyra_headers INTERFACE)
add_library(pyrapipe::headers ALIAS pyra_headers)
target_include_directories(pyra_headers INTERFACE
    $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
    $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)

# One folder of the library. It sees the headers of the targets that it USES and no others, so an
# include in the wrong direction does not compile.
function(pyra_add_part name)
    cmake_parse_arguments(PARSE_ARGV 1 part "" "" "SOURCES;USES")
    add_library(${name} OBJECT ${part_SOURCES})
    target_include_directories(${name} PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
    target_link_libraries(${name} PUBLIC pyra_headers ${part_USES})
    target_compile_options(${name} PRIVATE -fno-lto) # objcopy needs machine code: see Library.cmake
    if(PYRAPIPE_TESTS AND NOT PYRAPIPE_SANITIZE)
        target_compile_options(${name} PRIVATE -g) # abidiff reads the types from it
    endif()
    set_property(GLOBAL APPEND PROPERTY PYRA_PARTS ${name})
endfunction()

# The same for one folder of a program that uses the library through its public headers.
function(pyra_add_client_part name)
    cmake_parse_arguments(PARSE_ARGV 1 part "" "" "SOURCES;USES")
    add_library(${name} STATIC EXCLUDE_FROM_ALL ${part_SOURCES})
    target_include_directories(${name} PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
    target_link_libraries(${name} PUBLIC pyrapipe ${part_USES})
endfunction()
