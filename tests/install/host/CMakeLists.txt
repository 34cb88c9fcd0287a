# A user's project. It builds PROGRAM with the pyrapipe at URL, or else with the installed one.
cmake_minimum_required(VERSION 3.22)
project(host LANGUAGES C)

if(URL)
    include(FetchContent)
    FetchContent_Declare(pyrapipe GIT_REPOSITORY ${URL} GIT_TAG main)
    FetchContent_MakeAvailable(pyrapipe)
else()
    find_package(pyrapipe 0.1 REQUIRED)
endif()

add_executable(with-shared ${PROGRAM})
target_link_libraries(with-shared PRIVATE pyrapipe::pyrapipe)
add_executable(with-static ${PROGRAM})
target_link_libraries(with-static PRIVATE pyrapipe::static)
install(TARGETS with-static)
