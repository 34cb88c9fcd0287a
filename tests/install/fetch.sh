#!/usr/bin/env bash
# fetch.sh ROOT: a project takes pyrapipe from a git URL with FetchContent.
source "$(dirname "$0")/common.sh"

commit_source
quietly cmake -S "$1/tests/install/host" -B host -DURL="file://$scratch/source" \
    -DPROGRAM="$scratch/source/samples/embed.c" -DPYRAPIPE_CUDA=OFF -DPYRAPIPE_TIFF=OFF -DPYRAPIPE_JPEG=OFF
quietly cmake --build host --target with-shared with-static
expect_output "a ripple of 100 has become" host/with-shared
expect_output "a ripple of 100 has become" host/with-static

quietly cmake --build host
quietly cmake --install host --prefix "$scratch/prefix"
rm -rf source host
expect_main_job prefix/bin/pipe-run

echo "What was left out is named"
quietly prefix/bin/pipe-run in/ -o tiff/%d.tif
printf '\xff\xd8\xff\xe0' >a.jpg
for input in tiff:libtiff tiff/1.tif:libtiff a.jpg:libjpeg; do
    said=$(prefix/bin/pipe-run "${input%:*}" -o null 2>&1) && fail "${input%:*} was read"
    [[ $said == *"built without ${input#*:}"*"ffmpeg "* ]] || fail "for ${input%:*} it says: $said"
done
expect_output "a ripple of 100 has become" prefix/bin/with-static
