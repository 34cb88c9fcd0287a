add_library(pyra_kernel_headers INTERFACE)
add_library(pyrapipe::kernels ALIAS pyra_kernel_headers)
target_include_directories(pyra_kernel_headers INTERFACE
    $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}>
    $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}/pyrapipe/kernels>)
