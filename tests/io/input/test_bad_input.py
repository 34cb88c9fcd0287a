"""Each bad input gets one message and its exit code, and costs no file."""

import os
import resource

from harness import Case, names, read, write
from pictures import chunk, encode, header, noise, y4m

GOOD = encode(noise())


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
            ("a.gif", b"GIF89a", "GIF"),
            ("misnamed.png", b"GIF89a", "GIF"),
            ("misnamed.tif", b"RIFF1234WEBP", "WebP"),
            ("a.mp4", b"\0\0\0\x20ftypisom", "video"),
            ("a.mkv", b"\x1a\x45\xdf\xa3", "video"),
        ]:
            write(name, start + bytes(100))
            self.refuse(1, f"{name} -o null", kind, f"ffmpeg -i '{name}'", "| pipe-run -")
        for number in (1, 2, 3):
            write(f"in/{number}.GIF", read("a.gif"))
        self.refuse(1, "in -o null", "GIF", "-pattern_type glob -i 'in/*.GIF'")
        self.refuse(1, "in/%d.GIF -o null", "GIF", "ffmpeg -i 'in/%d.GIF'")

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

    def test_apples_variant_is_named(self):
        apple = GOOD[:8] + chunk(b"CgBI", b"\x50\0\x20\x06") + GOOD[8:]
        write("a.png", apple)
        for source, data in (("a.png", None), ("-", apple)):
            self.refuse(1, f"{source} -o null", "Apple", "-revert-iphone-optimizations", data=data)

    def test_a_stray_part_of_an_effect_is_no_file(self):
        write("a.png", GOOD)
        for words, hint in [
            ("-e detail gain=3", "-e detail:gain=3"),
            ("-e detail :gain=2.5", "-e detail:gain=2.5"),
            ("gain=3", "-e detail:gain=3"),
            ("-e denoise sigma=0.04 -e detail", "-e denoise:sigma=0.04"),
            ("-e denoise detail", "-e detail"),
        ]:
            self.refuse(2, f"a.png {words} -o null", hint)
        self.refuse(1, "a.png t=3.png -o null", "No such file")
        write("gain=3", GOOD)
        self.assert_counts(self.go("a.png -e detail gain=3 -o null"), frames_out=2)
