#!/usr/bin/env bash
# conversions.sh PIPE_RUN: where the element changes the format, it gives the bytes of pipe-run.
source "$(dirname "$0")/../base/script.sh"
pipe_run=$1
cd "$scratch"
width=96 height=54 frames=3 # GStreamer pads no row of this width
size=width=$width,height=$height

# given FORMAT CAPS [STORED_AS]: makes the input, which pipe-run and GStreamer call by these names.
given() {
    format=$1 caps=$2
    "$pipe_run" -q -y --backend cpu -e detail:gain=1 "test:${width}x$height:${3:-$1}" \
        --frames $frames -o in.raw
}

# expect OUTPUT_CAPS EFFECT "PROPERTY..." [PIPE_RUN_OPTION]...: pipe-run is given the properties too.
expect() {
    local properties
    read -ra properties <<<"$3"
    gst-launch-1.0 -q filesrc location=in.raw blocksize=$(($(stat -c %s in.raw) / frames)) \
        ! "$caps,$size,framerate=30/1" ! pyrapipe backend=cpu effects="\"$2\"" "${properties[@]}" \
        ! "$1" ! filesink location=actual.raw || fail "$caps to $*: it does not play"
    "$pipe_run" -q -y --backend cpu --size ${width}x$height --format "$format" \
        -e "${2:-detail:gain=1}" "${properties[@]/#/--}" "${@:4}" in.raw -o expected.raw
    cmp expected.raw actual.raw || fail "$caps to $*: the bytes differ"
}

raw=video/x-raw,format

given gray16 $raw=GRAY16_LE
expect $raw=GRAY8 display "" --output-format gray
expect $raw=GRAY8 "" "" --output-format gray
expect video/x-raw display ""
expect $raw=I420,colorimetry=bt709 display "" --output-format yuv420p --range limited
expect $raw=BGRx display "" --output-format bgra

given gray16 $raw=GRAY16_LE gray12
expect $raw=GRAY8 denoise "bits=12 black-level=200" --output-format gray
expect video/x-raw "" "bits=12 black-level=200"
expect $raw=RGB display "bits=12 bayer=grbg white-balance=1.6,1.1" --output-format rgb24

given yuv420p $raw=I420,colorimetry=bt601
expect $raw=RGB detail "" --output-format rgb24 --range limited --matrix bt601
expect $raw=P010_10LE detail "" --output-format p010
given nv12 $raw=NV12,colorimetry=1:3:5:1
expect $raw=BGR detail "" --output-format bgr24 --range full --matrix bt709
given rgb24 $raw=RGB
expect $raw=NV12,colorimetry=bt709 detail "" --output-format nv12 --range limited --matrix bt709
expect $raw=Y444 detail "" --output-format yuv444p --range limited --matrix bt601

for pattern in rggb bggr grbg gbrg; do
    given bayer_${pattern}8 video/x-bayer,format=$pattern gray
    expect video/x-raw detail ""
    for bits in 10 12 16; do
        given bayer_$pattern$bits video/x-bayer,format=$pattern${bits}le gray$bits
        expect video/x-raw detail "" --output-format rgba64
    done
    given bayer_${pattern}16 video/x-bayer,format=${pattern}14le gray14
    expect $raw=RGB "" "" --bits 14 --output-format rgb24
done
given bayer_rggb12 video/x-bayer,format=rggb12le gray12
expect $raw=NV12,colorimetry=bt709 display "black-level=64.5 white-balance=1.9,1,1.4" \
    --output-format nv12 --range limited --matrix bt709

# expect_input PART PIPELINE...: the caps that reach the element named `it` have PART.
expect_input() {
    gst-launch-1.0 -v videotestsrc num-buffers=1 ! "${@:2}" ! fakesink >log || fail "${*:2}"
    expect_output "$1" grep -F :it.GstPad:sink: log
}

# A converter upstream keeps its job, even where the engine could not do it.
it=(pyrapipe name=it backend=cpu)
expect_input NV12 $raw=RGB ! videoconvert ! "${it[@]}" ! $raw=NV12
expect_input RGB $raw=I420,colorimetry=smpte240m ! videoconvert ! "${it[@]}" ! $raw=RGB
expect_input bt709 $raw=I420,colorimetry=bt601 ! videoconvert ! "${it[@]}" ! $raw=I420,colorimetry=bt709
# But no depth is lost before the last pyrapipe, or where `bits` needs it.
expect_input GRAY16_LE $raw=GRAY16_LE ! pyrapipe backend=cpu ! queue ! "${it[@]}" ! $raw=GRAY8
expect_input GRAY16_LE $raw=GRAY16_LE ! videoconvert ! "${it[@]}" bits=12 ! $raw=GRAY8
# A decoder asks as widely as a converter does, but is none.
expect_input I420 $raw=I420 ! theoraenc ! theoradec ! videoscale ! "${it[@]}" ! $raw=RGBA
