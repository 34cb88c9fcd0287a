#!/usr/bin/env bash
# configure.sh ROOT: what configuring makes of other machines' toolkits and C libraries.
source "$(dirname "$0")/../base/script.sh"
root=$1
cd "$scratch"
unset CUDAARCHS

# Stand-ins that answer as CUDA 12.2 does on a machine whose card is an A10.
mkdir -p toolkit/{bin,include} project
touch toolkit/include/cuda.h
cat >toolkit/bin/nvcc <<'END'
#!/bin/sh
[ "$1" = --version ] && echo "Cuda compilation tools, release 12.2, V12.2.140" && exit
printf 'sm_%s\n' 50 52 53 60 61 62 70 72 75 80 86 87 89 90
END
printf '#!/bin/sh\necho 8.6\n' >toolkit/bin/nvidia-smi
chmod +x toolkit/bin/*
cat >project/CMakeLists.txt <<END
cmake_minimum_required(VERSION 3.22)
project(architectures NONE)
include("$root/cmake/Cuda.cmake")
END

choose() {
    rm -rf build
    PATH=$scratch/toolkit/bin:$PATH cmake -S project -B build -DPYRAPIPE_CUDA=ON \
        -DPYRAPIPE_NVCC="$scratch/toolkit/bin/nvcc" "$@"
}

# expect_refusal PART COMMAND...
expect_refusal() {
    local output
    ! output=$("${@:2}" 2>&1) || fail "${*:2} succeeded: $output"
    [[ $(tr -s ' \n' ' ' <<<"$output") == *"$1"* ]] || fail "${*:2} does not print '$1': $output"
}

all="for sm_70, sm_72, sm_80, sm_87, sm_90 and"
expect_output "$all" choose -DPYRAPIPE_CUDA_ARCHITECTURES=all
expect_output "for sm_86 and" choose
expect_refusal "has 61, but with CUDA 12.2 the kernels build only for 70, 72" \
    choose -DPYRAPIPE_CUDA_ARCHITECTURES="61;75"

expect_output "for sm_72, sm_87, sm_90 and" choose -DCMAKE_CUDA_ARCHITECTURES="87-real;72;90a-virtual"
expect_output "$all" choose -DCMAKE_CUDA_ARCHITECTURES=all-major
expect_output "for sm_86 and" choose -DCMAKE_CUDA_ARCHITECTURES=native
expect_output "for sm_86 and" choose -DCMAKE_CUDA_ARCHITECTURES=OFF
expect_output "for sm_86 and" choose -DCMAKE_CUDA_ARCHITECTURES=52 # what enable_language(CUDA) leaves
expect_output "passing over 61" choose -DCMAKE_CUDA_ARCHITECTURES="61;75"
expect_output "for sm_90 and" choose -DCMAKE_CUDA_ARCHITECTURES=87 -DPYRAPIPE_CUDA_ARCHITECTURES=90
CUDAARCHS=87 expect_output "for sm_87 and" choose

# Without libtiff and libjpeg.
without() {
    cmake -S "$root" -B bare -DPYRAPIPE_CUDA=OFF -DCMAKE_DISABLE_FIND_PACKAGE_{TIFF,JPEG}=ON "$@"
}
expect_output "pipe-run will not read TIFF: libtiff" without
expect_refusal "PYRAPIPE_JPEG is REQUIRED, but libjpeg" without -DPYRAPIPE_JPEG=REQUIRED

# The glibc of Ubuntu 20.04 and JetPack 5.
mkdir glibc
printf '#include_next <features.h>\n#undef __GLIBC_MINOR__\n#define __GLIBC_MINOR__ 31\n' >glibc/features.h
expect_refusal "needs glibc 2.34 or later" \
    cmake -S "$root" -B old -DPYRAPIPE_CUDA=OFF -DCMAKE_C_FLAGS="-isystem $scratch/glibc"
