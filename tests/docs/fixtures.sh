#!/usr/bin/env bash
# Fills the working folder with the files that the manual's examples name.
set -euo pipefail

# scene FORMAT FRAMES OUTPUT [OPTION]...
scene() {
    pipe-run -q --backend cpu -e detail:gain=1 "test:96x64:$1" --frames "$2" -o "$3" "${@:4}"
}

mkdir out
scene gray16 4 'scan/f_%04d.png'
scene gray16 4 stack.tif
scene gray16 4 out/before.y4m
scene gray 4 night.y4m
scene yuv420p 4 clip.y4m
scene rgb24 4 left/
scene rgb24 4 right/ -e tonemap
scene rgb24 1 photo.png
scene gray 1 page.png
scene gray 1 mask.png
scene rgb24 1 dark.png -e tonemap:gain=0.4
scene rgb24 1 middle.png
scene rgb24 1 bright.png -e tonemap:gain=2.5

# Sensors keep their 10 or 12 bits unscaled in 16.
scene gray12 4 counts/ --container tiff
scene gray10 1 mosaic.tif
head -c $((96 * 64 * 2)) /dev/zero | pipe-run -q --backend cpu --size 96x64 --format gray16 - -o dark.tif
scene gray16 1 flat.tif -e tonemap:range=0:detail=0

ffmpeg -v error -nostdin -i clip.y4m in.mp4
ffmpeg -v error -nostdin -i 'left/%06d.png' 'f_%d.bmp'
