"""Each mistake gets one message and its exit code, and costs no file."""

import os
import pty
import re
import resource
import subprocess

from harness import PIPE_RUN, ROOT, Case, command, names, read, write
from pictures import chunk, encode, header, noise, y4m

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


class Inputs(Case):
    def test_missing(self):
        os.mkdir("empty")
        for source in ("a.png", "a.y4m", "empty", "f_%04d.png", "*.png", "none/f_%d.png"):
            with self.subTest(source):
                self.refuse(1, f"{source} -o out/", source)
        self.refuse(1, "- -o x.y4m", "no frames", data=b"")
        self.assertEqual(names("."), ["empty"])

    def test_broken(self):
        for data, expected in [
            (b"", "empty"),
            (b"hello", "not a PNG"),
            (GOOD[:20], "cut short"),
            (GOOD[:-12], "cut short"),
            (GOOD[:60] + b"\xff\0" + GOOD[62:], "cannot decode"),
            (header(4, 4) + chunk(b"IEND", b""), "cannot decode"),
        ]:
            write("a.png", data)
            write("b.png", GOOD)
            self.refuse(1, "-y a.png -o b.png", "a.png", expected)
            self.assertEqual(read("b.png"), GOOD)

    def test_other_formats_are_named_with_a_command(self):
        for name, start, kind in [
            ("a.jpg", b"\xff\xd8\xff\xe0", "JPEG"),
            ("misnamed.png", b"\xff\xd8\xff\xe1", "JPEG"),
            ("a.tif", b"II*\0", "TIFF"),
            ("a.tiff", b"MM\0*", "TIFF"),
            ("a.mp4", b"\0\0\0\x20ftypisom", "video"),
            ("a.mkv", b"\x1a\x45\xdf\xa3", "video"),
        ]:
            write(name, start + bytes(100))
            self.refuse(1, f"{name} -o null", kind, f"ffmpeg -i '{name}'", "| pipe-run -")
        for number in (1, 2, 3):
            write(f"in/{number}.JPG", read("a.jpg"))
        self.refuse(1, "in -o null", "JPEG", "-pattern_type glob -i 'in/*.JPG'")
        self.refuse(1, "in/%d.JPG -o null", "JPEG", "ffmpeg -i 'in/%d.JPG'")

    def test_an_address_is_named_with_a_command(self):
        self.refuse(1, "rtsp://camera.invalid/a?b -o null", "ffmpeg -i 'rtsp://camera.invalid/a?b'")

    def test_limits_are_met_before_memory_is_spent(self):
        write("wide.png", header(32769, 1))
        write("large.png", header(20000, 20000, 16, 6))
        os.truncate("large.png", 1 << 31)
        write("padded.png", GOOD)
        os.truncate("padded.png", 1 << 31)
        write("large.y4m", y4m("W20000 H20000", [b""]))
        write("long.y4m", y4m("W8 H8 X" + "x" * 10000, []))
        write("large.raw", b"0")
        for source in ("large.png", "large.y4m", "large.raw --size 20000x20000 --format gray"):
            self.refuse(1, f"{source} -o null", "--max-pixels 400000000")
        self.refuse(1, "- -o null", "--max-pixels", data=header(20000, 20000))
        self.refuse(1, "- -o null", "limit", data=header(8, 8) + b"\x7f\xff\xff\xffIDAT")
        self.refuse(1, "padded.png -o null", "limit")
        self.refuse(1, "long.y4m -o null", "limit")
        self.assertNotIn("--max-pixels", self.refuse(1, "wide.png -o null", "32768").err)
        self.assertLess(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss, 100_000)
        write("a.png", GOOD)
        self.refuse(1, "a.png --max-pixels 191 -o null", "--max-pixels 192")
        self.go("a.png --max-pixels 192 -o null")


class Outputs(Case):
    def setUp(self):
        super().setUp()
        write("in/f_1.png", GOOD)
        write("in/f_2.png", GOOD)

    def test_existing_files_need_y(self):
        for output, path in [
            ("x.png --frames 1", "x.png"),
            ("x.y4m --output-format gray", "x.y4m"),
            ("a/", "a/f_2.png"),
            ("b/o%d.png", "b/o2.png"),
        ]:
            write(path, b"precious")
            os.chmod(path, 0o600)
            self.refuse(1, f"in -o {output}", path, "-y")
            self.assertEqual(read(path), b"precious")
            self.go(f"-y in -o {output}")
            self.assertNotEqual(read(path), b"precious")
            self.assertEqual(os.stat(path).st_mode & 0o777, 0o600)

    def test_a_file_in_the_way_of_a_stream_of_frames(self):
        write("o3.png", b"precious")
        self.assert_counts(self.refuse(1, "test:8x8 -o o%d.png", "o3.png exists"), frames_out=2)
        self.assertEqual(
            (names("."), read("o3.png")), (["in", "o1.png", "o2.png", "o3.png"], b"precious")
        )

    def test_inputs_are_never_overwritten(self):
        os.symlink("in", "alias")
        os.link("in/f_1.png", "linked.png")
        write("v.y4m", y4m("W2 H2 Cmono", [b"1234"]))
        for words in [
            "in/f_%d.png -o in/f_%d.png",
            "in -o alias/",
            "in/f_1.png -o linked.png",
            "v.y4m -o ./v.y4m",
            "-e fuse in/f_1.png --with in/f_2.png -o in/f_2.png",
            "--watch in -o alias/",
        ]:
            self.refuse(2, "-y " + words, "input")
        with open("v.y4m", "r+b") as video:
            self.refuse(2, "-y - -o v.y4m", "input", stdin=video)
            self.refuse(2, "v.y4m -o -", "input", stdout=video)
        write("frames", read("v.y4m"))
        self.refuse(2, "frames -o null --metrics frames", "input")
        self.refuse(1, "missing.png frames --with none/%d.png -e fuse -o null --report frames")
        self.assertEqual(
            [read("in/f_1.png"), read("in/f_2.png"), read("frames")], [GOOD, GOOD, read("v.y4m")]
        )

    def test_a_loop_replaces_only_its_own_files(self):
        write("v.y4m", y4m("W2 H2 Cmono", [b"1234"]))
        write("out/f_2.png", b"precious")
        self.refuse(1, "v.y4m in --loop --frames 9 -o out/", "exists")
        self.assertEqual(read("out/f_2.png"), b"precious")

    def test_a_report_on_a_descriptor_keeps_what_is_there(self):
        write("log", b"earlier\n")
        with open("log", "ab") as log:
            self.go("in -o null --report /dev/stdout", stdout=log)
        self.assertRegex(read("log"), b'^earlier\n{\n  "frames_in": 2,')

    def test_sheets_of_levels(self):
        self.go("-e laplacian in/f_1.png -o sheet.raw")
        self.assertGreater(len(read("sheet.raw")), 16 * 12 * 3 * 4)
        self.refuse(1, "-e gaussian in -o out/", "sheet", "raw")
        self.refuse(2, "-e collapse test:8x8:yuv420p -o null", "API")

    def test_names_that_would_collide(self):
        write("other/f_1.png", GOOD)
        self.refuse(2, "-y in other -o out/", "same name")

    def test_unwritable(self):
        write("file", b"")
        for output in (
            "file/",
            "file/sub/o%d.png",
            "none/x.raw",
            "none/x.png",
            "null --report none/r.json",
        ):
            self.refuse(1, f"in/f_1.png -o {output}", "cannot")

    def test_one_unusable_name_costs_one_frame(self):
        os.makedirs("out/f_1.png")
        self.assert_counts(self.refuse(1, "in -o out/", "out/f_1.png"), frames_out=1, failed=1)

    def test_full_device(self):
        for container in ("y4m", "raw", "png"):
            result = self.refuse(
                1, f"test:8x8 --container {container} -o /dev/full", "No space left"
            )
            self.assert_counts(result, frames_out=0)

    def test_a_file_that_cannot_be_completed_does_not_appear(self):
        def limit():
            resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000))

        write("x.y4m", b"precious")
        for words in ("test:64x64 -o x.y4m", "test:256x256 -o out/"):
            self.assert_counts(
                self.refuse(1, "-y " + words, "too large", preexec_fn=limit), frames_out=0
            )
        self.assertEqual((read("x.y4m"), names("out")), (b"precious", []))

    def test_second_frame_for_one_image(self):
        result = self.refuse(1, "- -o x.png", "pattern", data=GOOD * 3)
        self.assert_counts(result, frames_out=1)
