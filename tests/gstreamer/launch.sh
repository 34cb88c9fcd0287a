#!/usr/bin/env bash
# launch.sh PIPE_RUN: under gst-launch-1.0 the element gives the pixels that pipe-run gives.
source "$(dirname "$0")/../base/script.sh"
pipe_run=$1
cd "$scratch"

# compare GST_FORMAT FORMAT WIDTH HEIGHT EFFECTS [PIPE_RUN_OPTION]...
compare() {
    gst-launch-1.0 -q videotestsrc num-buffers=3 horizontal-speed=3 \
        ! "video/x-raw,format=$1,width=$3,height=$4" ! tee name=frames \
        frames. ! queue ! filesink location=in.raw \
        frames. ! queue ! pyrapipe backend=cpu effects="\"$5\"" ! filesink location=element.raw
    local effect effects=() read_raw=("$pipe_run" -q -y --backend cpu --size "$3x$4" --format "$2" "${@:6}")
    for effect in $5; do effects+=(-e "$effect"); done
    "${read_raw[@]}" "${effects[@]}" in.raw -o expected.raw
    # A neutral effect takes the padding off GStreamer's rows.
    "${read_raw[@]}" -e detail:gain=1 element.raw -o actual.raw
    "${read_raw[@]}" -e detail:gain=1 in.raw -o neutral.raw
    cmp expected.raw actual.raw || fail "$*: the pixels differ"
    ! cmp -s neutral.raw actual.raw || fail "$*: the effect did nothing"
}

formats=(GRAY8:gray GRAY16_LE:gray16 RGB:rgb24 BGR:bgr24 RGBA:rgba BGRA:bgra RGBx:rgba BGRx:bgra
    RGBA64_LE:rgba64 NV12:nv12 P010_10LE:p010 YUY2:yuyv422 UYVY:uyvy422
    I420:yuv420p I420_10LE:yuv420p10 I420_12LE:yuv420p12
    Y42B:yuv422p I422_10LE:yuv422p10 I422_12LE:yuv422p12
    Y444:yuv444p Y444_10LE:yuv444p10 Y444_12LE:yuv444p12 Y444_16LE:yuv444p16)
for format in "${formats[@]}"; do
    compare "${format%:*}" "${format#*:}" 160 90 "denoise:sigma=0.1 detail:gain=3"
done

compare GRAY16_LE gray16 1366 768 detail
compare GRAY8 gray 1366 768 tonemap --stride 1368
compare RGB rgb24 1366 768 detail --stride 4100
compare NV12 nv12 1366 768 "denoise detail" --stride 1368

gst-launch-1.0 videotestsrc num-buffers=1 ! pyrapipe effects=glow ! fakesink >log 2>&1 &&
    fail "an unknown effect was accepted"
expect_output "unknown effect 'glow'" cat log
