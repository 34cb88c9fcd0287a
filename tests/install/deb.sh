#!/usr/bin/env bash
# deb.sh ROOT: everything works from the unpacked .deb, once its sources and build tree are gone.
command -v dpkg-deb >/dev/null || { echo "skipped: this system has no dpkg" && exit 77; }
source "$(dirname "$0")/common.sh"

quietly cmake -S source -B build -DCMAKE_INSTALL_PREFIX=/usr -DPYRAPIPE_CUDA=OFF
quietly cmake --build build --target package
for library in libuv1 libtiff libjpeg; do
    expect_output $library dpkg-deb --field build/pyrapipe_*.deb Depends
done
dpkg-deb --extract build/pyrapipe_*.deb unpacked
prefix=$scratch/moved
mv unpacked/usr "$prefix"
rm -rf source build
samples=$prefix/share/doc/pyrapipe/samples
pipe_run=$prefix/bin/pipe-run
libdir=$(dirname "$(find "$prefix" -name libpyrapipe.so)")

echo "Only the command needs libuv"
expect_output libuv readelf --dynamic "$pipe_run"
[[ $(readelf --dynamic "$libdir/libpyrapipe.so") != *libuv* ]] || fail "the library needs libuv"

echo "The command and its manual"
expect_main_job "$pipe_run"
expect_output '.TH PIPE-RUN' zcat -f "$prefix"/share/man/man1/pipe-run.1*

echo "The service can reach a GPU"
unit=$samples/pipe-run.service
for group in video render; do
    grep -qE "^SupplementaryGroups=.*\b$group\b" "$unit" || fail "its user is not in $group"
done
read -ra privileged < <(sed -n 's|^ExecStartPre=-+/usr||p' "$unit") ||
    fail "nothing loads the driver before NoNewPrivileges holds"
expect_output cuda "$prefix${privileged[0]}" "${privileged[@]:1}"

echo "Each header alone"
for header in "$prefix"/include/pyrapipe/*.h; do
    for compiler in "cc -x c -std=c11" "c++ -x c++ -std=c++17"; do
        # shellcheck disable=SC2086 # the compiler and its flags
        quietly $compiler -Wall -Wextra -Wpedantic -Werror -fsyntax-only -I "$prefix/include" - \
            <<<"#include <pyrapipe/${header##*/}>"
    done
done

echo "The CMake package and the samples"
quietly cmake -S "$samples" -B samples -DCMAKE_PREFIX_PATH="$prefix"
quietly cmake --build samples
expect_output "a ripple of 100 has become" samples/sample-embed
expect_output "60 frames in" samples/sample-camera
expect_output "gate: 60 frames out" samples/sample-cameras
# Three times the luma of noise that is independent in each channel: 4 * sqrt(4.12)
expect_output "8.1 on the enhanced half, 4 on the other" samples/sample-opencv

echo "The static library"
quietly cmake -S "$1/tests/install/host" -B host -DCMAKE_PREFIX_PATH="$prefix" -DPROGRAM="$samples/embed.c"
quietly cmake --build host
expect_output "a ripple of 100 has become" host/with-static

echo "pkg-config"
export PKG_CONFIG_PATH=$libdir/pkgconfig:${PKG_CONFIG_PATH:-}
expect_output "$(pkg-config --modversion pyrapipe)" "$pipe_run" --version
read -ra flags < <(pkg-config --cflags --libs pyrapipe)
quietly cc "$samples/embed.c" "${flags[@]}" -Wl,-rpath,"$libdir" -o shared
expect_output "a ripple of 100 has become" ./shared
read -ra flags < <(pkg-config --cflags --libs --static pyrapipe)
quietly cc "$samples/embed.c" "${flags[@]/#-lpyrapipe/-l:libpyrapipe.a}" -o static
expect_output "a ripple of 100 has become" ./static

echo "The GStreamer element"
GST_PLUGIN_PATH=$libdir/gstreamer-1.0 GST_REGISTRY=$scratch/registry \
    quietly gst-launch-1.0 videotestsrc num-buffers=2 ! pyrapipe ! fakesink

echo "The example plugins"
quietly cmake -S "$samples/plugin" -B plugin -DCMAKE_PREFIX_PATH="$prefix"
quietly cmake --build plugin
effects=(-e flatten -e expose)
quietly "$pipe_run" --plugin plugin/flatten.so --plugin plugin/expose.so "${effects[@]}" in/f_0001.png -o by-option.png
PYRAPIPE_PLUGIN_PATH=$scratch/plugin quietly "$pipe_run" "${effects[@]}" --isolation process in/f_0001.png -o by-path.png
cmp by-option.png by-path.png
! cmp -s in/f_0001.png by-option.png || fail "the example plugins did nothing"
