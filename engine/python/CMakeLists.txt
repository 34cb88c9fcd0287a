# The Python package. Like pipe-run, it is a client of the public API.
enable_language(CXX)
find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module
             OPTIONAL_COMPONENTS Development.SABIModule)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir OUTPUT_VARIABLE nanobind_ROOT
                OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
find_package(nanobind CONFIG REQUIRED)

get_directory_property(our_options COMPILE_OPTIONS)
set_directory_properties(PROPERTIES COMPILE_OPTIONS "") # nanobind is compiled here too
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_EXTENSIONS OFF)
nanobind_add_module(_native STABLE_ABI NB_SUPPRESS_WARNINGS
    native/catalog.cpp native/config.cpp native/engine.cpp native/image.cpp native/module.cpp
    native/usual.cpp)
target_compile_options(_native PRIVATE ${our_options})
target_link_libraries(_native PRIVATE pyrapipe)
add_dependencies(_native pyra_plugins)

if(NOT SKBUILD) # BUILD/python then serves as PYTHONPATH
    set(package ${PROJECT_BINARY_DIR}/python/pyrapipe)
    set_target_properties(_native PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${package})
    file(MAKE_DIRECTORY ${package})
    file(GLOB linked CONFIGURE_DEPENDS pyrapipe/*.py)
    foreach(path IN LISTS linked CMAKE_RUNTIME_OUTPUT_DIRECTORY)
        cmake_path(GET path FILENAME name)
        file(CREATE_LINK ${path} ${package}/${name} SYMBOLIC)
    endforeach()
    return()
endif()

# In the wheel the package is a prefix, with bin/ and lib/. An RPATH, unlike a RUNPATH, keeps another
# version of the library on LD_LIBRARY_PATH out.
set(own_library LINKER:--disable-new-dtags)
target_link_options(_native PRIVATE ${own_library})
set_target_properties(_native PROPERTIES INSTALL_RPATH $ORIGIN/lib)
install(TARGETS _native DESTINATION pyrapipe)
install(FILES $<TARGET_FILE:pyrapipe> DESTINATION pyrapipe/lib
        RENAME $<TARGET_SONAME_FILE_NAME:pyrapipe>) # a wheel has no links
get_target_property(bundled_plugins pyra_plugins MANUALLY_ADDED_DEPENDENCIES)
install(TARGETS pyrapipe-worker ${bundled_plugins} DESTINATION pyrapipe/lib/pyrapipe)
if(TARGET pipe-run)
    target_link_options(pipe-run PRIVATE ${own_library})
    set_target_properties(pipe-run PROPERTIES INSTALL_RPATH $ORIGIN/../lib)
    install(TARGETS pipe-run DESTINATION pyrapipe/bin)
endif()
