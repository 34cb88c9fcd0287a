"""A wrong command line gets one message and its exit code, and costs no file."""

import os
import pty
import re
import subprocess

from harness import PIPE_RUN, ROOT, Case, command, names, read, write
from pictures import encode, noise

GOOD = encode(noise())


class CommandLine(Case):
    def test_wrong_options(self):
        write("a.png", GOOD)
        for words, expected in [
            ("-e sharpen", "sharpen"),
            ("-e detail:gian=2", "gian"),
            ("-e detail:gain=-1", "gain"),
            ("-e fuse", "--group"),
            ("--group 2", "1 input"),
            ("--plugin a.png", "a.png"),
            ("--levels 0", "--levels"),
            ("--fps 0", "--fps"),
            ("--fps 29,97", "29.97"),
            ("--frames -1", "--frames"),
            ("--bits 12", "bits"),
            ("--size 4x4", "--format"),
            ("--size 4x4 --format gray", "raw input"),
            ("--format yuv411p", "--list-formats"),
            ("--overrun wait", "drop-oldest"),
            ("--inject crash@1", "illegal-address"),
            ("--inject trap@1", "trap"),
            ("--shard 3/2", "K/N"),
            ("--watch", "folder"),
            ("--underrun repeat", "--fps"),
            ("--if-late reduce", "--deadline"),
            ("--if-late drop", "reduce"),
            ("--no-checkpoints=1", "no value"),
            ("--output-format nv12", "PNG cannot hold"),
            ("--container y4m", "--container"),
            ("--report a.png", "a.png"),
            ("--frobnicate", "--frobnicate"),
            ("--loop=1", "no value"),
            ("-o other.png", "once"),
            ("--fps", "needs a value"),
        ]:
            with self.subTest(words):
                self.refuse(2, "a.png -o b.png " + words, expected)
        self.assertEqual((names("."), read("a.png")), (["a.png"], GOOD))

    def test_wrong_inputs_and_outputs(self):
        write("a.png", GOOD)
        for words, expected in [
            ("-o null", "no input"),
            ("a.png", "no output"),
            ("a.png -o b.jpg", "ffmpeg"),
            ("a.png -o o_%d.y4m", ".png"),
            ("a.png -o %d_%d.png", "one %d"),
            ("a.raw -o null", "--size"),
            ("test:64 -o null", "test:WxH"),
            ("test:32769x1 -o null", "32768"),
            ("test:8x8:cmyk -o null", "format"),
            ("test:8x8 -o x.png", "pattern"),
            ("a.png a.png -o x.png", "pattern"),
            ("- --loop -o null", "only once"),
            ("- --size 8x8 --format gray --stride 7 -o null", "--stride"),
        ]:
            with self.subTest(words):
                self.refuse(2, words, expected)
        self.assertEqual(names("."), ["a.png"])

    def test_cuda_that_cannot_start(self):
        hidden = os.environ | {"CUDA_VISIBLE_DEVICES": ""}
        os.mkdir("in")
        for source in ("test:8x8 --frames 1", "--watch in"):
            self.refuse(3, f"--backend cuda {source} -o x.y4m", "CUDA", env=hidden)
        self.assertEqual(names("."), ["in"])
        result = self.go("--backend auto test:8x8 --frames 1 -o null", env=hidden)
        self.assertRegex(result.err, "CPU.*because")

    def test_frames_stay_off_a_terminal(self):
        main, terminal = pty.openpty()
        self.refuse(2, "test:8x8 -o -", "terminal", stdout=terminal)
        self.refuse(2, "- -o null", "terminal", stdin=terminal)
        os.close(main)
        os.close(terminal)

    def test_lists(self):
        text = subprocess.check_output(
            command("--list-effects --list-devices --list-formats"), text=True
        )
        self.assertRegex(text, r"detail: .*\n  gain +0 to 100, default 2 ")
        self.assertRegex(text, r"\ncuda.*\n(cuda.*\n)*cpu: \d+ cores?\n")
        self.assertRegex(text, r"\nnv12 +YUV +8 +raw\n")

    def test_every_option_is_documented(self):
        options = set(
            re.findall(r"--[a-z-]+", subprocess.check_output([PIPE_RUN, "--help"], text=True))
        )
        self.assertGreater(len(options), 40)
        for page in ("engine/cli/pipe-run.1", "docs/pipe-run.md"):
            text = (ROOT / page).read_text().replace("\\-", "-")
            self.assertEqual(options - set(re.findall(r"--[a-z-]+", text)), set(), page)
