# Finds nvcc, chooses the GPU architectures, and turns device code into a fatbin that C embeds.
# There is no CUDA host code: the engine loads fatbins through the driver, which it opens at run time.

set(PYRAPIPE_CUDA_ARCHITECTURES "" CACHE STRING
    "local (this machine's cards), all, or a list such as 87;90. Empty follows CMake's setting")

set(PYRAPIPE_HAS_CUDA OFF CACHE INTERNAL "")
if(PYRAPIPE_CUDA)
    find_program(PYRAPIPE_NVCC nvcc HINTS ${CUDAToolkit_ROOT} ENV CUDAToolkit_ROOT ENV CUDA_PATH
                 PATHS /usr/local/cuda /opt/cuda PATH_SUFFIXES bin)
endif()
if(PYRAPIPE_CUDA AND PYRAPIPE_NVCC)
    execute_process(COMMAND ${PYRAPIPE_NVCC} --version OUTPUT_VARIABLE pyra_nvcc_says)
    string(REGEX MATCH "release ([0-9.]+)" pyra_nvcc_says "${pyra_nvcc_says}")
    set(pyra_nvcc_version "${CMAKE_MATCH_1}")
    if(pyra_nvcc_version VERSION_GREATER_EQUAL 12.0)
        set(PYRAPIPE_HAS_CUDA ON CACHE INTERNAL "")
        file(REAL_PATH ${PYRAPIPE_NVCC} pyra_nvcc_file)
        cmake_path(GET pyra_nvcc_file PARENT_PATH pyra_nvcc_folder)
        find_path(PYRAPIPE_CUDA_INCLUDE_DIR cuda.h REQUIRED HINTS ${pyra_nvcc_folder}/../include
                  ${pyra_nvcc_folder}/../targets/${CMAKE_SYSTEM_PROCESSOR}-linux/include)
    endif()
endif()

# CMake's own setting, in our words. A host's CUDA language may have left it at nvcc's default, which
# is older than the kernels, so what cannot be built is passed over.
function(pyra_follow_cmake_architectures known out)
    set(asked "$ENV{CUDAARCHS}")
    if(DEFINED CMAKE_CUDA_ARCHITECTURES)
        set(asked "${CMAKE_CUDA_ARCHITECTURES}")
    endif()
    set(chosen "")
    if(asked MATCHES "^all(-major)?$")
        set(chosen all)
    elseif(asked AND NOT asked STREQUAL "native")
        list(TRANSFORM asked REPLACE "^([0-9]+)[af]?(-real|-virtual)?$" "\\1")
        foreach(architecture IN LISTS asked)
            if(architecture IN_LIST known)
                list(APPEND chosen ${architecture})
            else()
                message(STATUS "pyrapipe: passing over ${architecture} in CMAKE_CUDA_ARCHITECTURES, "
                               "which CUDA ${pyra_nvcc_version} cannot build the kernels for")
            endif()
        endforeach()
    endif()
    if(NOT chosen)
        set(chosen local)
    endif()
    set(${out} ${chosen} PARENT_SCOPE)
endfunction()

function(pyra_choose_architectures)
    execute_process(COMMAND ${PYRAPIPE_NVCC} --list-gpu-code OUTPUT_VARIABLE known)
    string(REGEX MATCHALL "[0-9]+" known "${known}")
    list(SORT known COMPARE NATURAL)
    list(FILTER known INCLUDE REGEX "^([7-9].|1..)$") # __grid_constant__ needs sm_70
    set(chosen ${PYRAPIPE_CUDA_ARCHITECTURES})
    if(NOT chosen)
        pyra_follow_cmake_architectures("${known}" chosen)
    endif()

    if(chosen STREQUAL "all")
        # Machine code runs on later minor versions too, but each Jetson wants its own.
        list(GET known 0 oldest)
        set(chosen ${known})
        list(FILTER chosen INCLUDE REGEX "^(${oldest}|.*0|72|87|101)$")
    elseif(chosen STREQUAL "local")
        execute_process(COMMAND nvidia-smi --query-gpu=compute_cap --format=csv,noheader
                        OUTPUT_VARIABLE cards ERROR_QUIET RESULT_VARIABLE failed)
        string(REPLACE "." "" cards "${cards}")
        string(REGEX MATCHALL "[0-9]+" cards "${cards}")
        set(chosen "")
        foreach(card IN LISTS cards)
            if(NOT failed AND card IN_LIST known)
                list(APPEND chosen ${card})
            endif()
        endforeach()
        if(NOT chosen)
            set(chosen 75) # its PTX runs on every current card
        endif()
    endif()
    foreach(architecture IN LISTS chosen)
        if(NOT architecture IN_LIST known)
            list(JOIN known ", " words)
            message(FATAL_ERROR "PYRAPIPE_CUDA_ARCHITECTURES has ${architecture}, but with CUDA "
                                "${pyra_nvcc_version} the kernels build only for ${words}")
        endif()
    endforeach()
    list(REMOVE_DUPLICATES chosen)
    list(SORT chosen COMPARE NATURAL)
    set(PYRAPIPE_CHOSEN_ARCHITECTURES ${chosen} CACHE INTERNAL "")
    list(JOIN chosen ", sm_" words)
    message(STATUS "pyrapipe: CUDA ${pyra_nvcc_version}, for sm_${words} and the PTX of the last")
endfunction()

if(PYRAPIPE_HAS_CUDA)
    pyra_choose_architectures()
elseif(PYRAPIPE_CUDA)
    message(STATUS "pyrapipe: nvcc 12 or later was not found, so this build runs on the CPU only")
endif()

# Compiles DEVICE_SOURCE with nvcc and the other arguments. Each source of `target` that uses
# kernels/cuda/fatbin.h embeds the result.
function(pyra_embed_fatbin target device_source)
    set(fatbin ${CMAKE_CURRENT_BINARY_DIR}/${target}.fatbin)
    # An exact division branches, which is slow in the one thread of `summarize`.
    set(flags -std=c++17 -ftz=true -prec-div=false -prec-sqrt=false -Xfatbin -compress-all
              --threads 0)
    foreach(architecture IN LISTS PYRAPIPE_CHOSEN_ARCHITECTURES)
        list(APPEND flags -gencode=arch=compute_${architecture},code=sm_${architecture})
        set(newest ${architecture})
    endforeach()
    list(APPEND flags -gencode=arch=compute_${newest},code=compute_${newest})
    if(PYRAPIPE_WERROR)
        list(APPEND flags -Werror all-warnings)
    endif()

    # The header changes with the fatbin, which is what makes its users compile again.
    set(header ${CMAKE_CURRENT_BINARY_DIR}/${target}-fatbin.h)
    list(JOIN PYRAPIPE_CHOSEN_ARCHITECTURES ", " numbers)
    file(CONFIGURE OUTPUT ${header}.in CONTENT
         "#define PYRA_FATBIN_PATH \"${fatbin}\"\n#define PYRA_FATBIN_ARCHITECTURES ${numbers}\n")
    add_custom_command(OUTPUT ${header} BYPRODUCTS ${fatbin}
        COMMAND ${PYRAPIPE_NVCC} -fatbin ${flags} ${ARGN} -MD -MF ${header}.d -MT ${header}
                "-I$<JOIN:$<TARGET_PROPERTY:${target},INCLUDE_DIRECTORIES>,;-I>"
                ${device_source} -o ${fatbin}
        COMMAND ${CMAKE_COMMAND} -E copy ${header}.in ${header}
        DEPENDS ${device_source} ${header}.in DEPFILE ${header}.d
        COMMENT "Building the device code of ${target}" COMMAND_EXPAND_LISTS VERBATIM)
    target_sources(${target} PRIVATE ${header})
    target_compile_definitions(${target} PRIVATE "PYRA_FATBIN=\"${header}\"")
endfunction()
