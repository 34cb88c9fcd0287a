"""Habits from other programs get a hint, and the example with ffmpeg works as printed."""

import os
import re
import subprocess

from harness import PIPE_RUN, ROOT, Case, ffmpeg, names, needs, read, write

SCENE = "test:8x8 --frames 1"


class Hints(Case):
    def test_an_option_is_no_file_name(self):
        for option in ("--report", "--metrics", "--output", "-o", "-yo", "--with", "--plugin"):
            for word in ("-v", "--quiet", "--"):
                self.refuse(2, f"{SCENE} {option} {word} -o null", option, f"./{word}")
        self.assertEqual(names("."), [])

    def test_names_that_are_meant_may_start_with_a_dash(self):
        result = self.go(f"{SCENE} -o null --report - --report ./-v --report=-q")
        self.assertEqual([read("-v"), read("-q")], [result.out] * 2)

    def test_options_of_ffmpeg(self):
        for words, expected in [
            ("-i x", "plain argument"),
            ("-r 30", "--fps"),
            ("-framerate 30", "--fps"),
            ("-s 640x480", "--size"),
            ("-pix_fmt gray", "--format"),
            ("--pix_fmt=gray", "--format"),
            ("-vf unsharp", "-e"),
            ("-t 5", "--duration"),
            ("-frames:v 5", "--frames"),
            ("-fps 30", "--fps"),
            ("-x", "-x; --help"),
        ]:
            with self.subTest(words):
                self.refuse(2, f"{words} {SCENE} -o null", expected)

    def test_format_names_of_cameras_and_gstreamer(self):
        for name, expected in [
            ("Mono12", "gray12"),
            ("mono8", "gray"),
            ("I420", "yuv420p"),
            ("YUY2", "yuyv422"),
            ("GRAY16_LE", "gray16"),
            ("BGRx", "bgra"),
            ("Mono14p", "unpack"),
            ("BayerRG14", "mosaics"),
        ]:
            for words in ("- --size 8x8 --format ", f"{SCENE} --output-format ", "test:8x8:"):
                with self.subTest(words + name):
                    result = self.refuse(2, f"{words}{name} -o null")
                    self.assertRegex(result.err, rf"\b{expected}\b")

    @needs("ffmpeg")
    def test_the_example_takes_ten_bit_video(self):
        ffmpeg("-f lavfi -i testsrc=64x48 -frames:v 3 -pix_fmt yuv420p10le -c:v libx264 in.mp4")
        write("bin/ffplay", b"#!/bin/sh\ncat\n")
        os.chmod("bin/ffplay", 0o755)
        path = f"bin:{os.path.dirname(PIPE_RUN)}:{os.environ['PATH']}"
        pages = ("README.md", "docs/pipe-run.md", "engine/cli/pipe-run.1")
        texts = [(ROOT / page).read_text().replace("\\-", "-") for page in pages]
        texts.append(subprocess.check_output([PIPE_RUN, "--help"], text=True))
        for line in {re.search(r"ffmpeg -i in\.mp4 .*ffplay -", text)[0] for text in texts}:
            shown = subprocess.run(
                ["bash", "-o", "pipefail", "-c", line],
                env=os.environ | {"PATH": path, "CUDA_VISIBLE_DEVICES": ""},
                stdin=subprocess.DEVNULL,
                capture_output=True,
            )
            self.assertEqual(shown.returncode, 0, shown.stderr)
            self.assertIn(b"C420p10", shown.stdout[:100])
            self.assertEqual(shown.stdout.count(b"FRAME\n"), 3)
