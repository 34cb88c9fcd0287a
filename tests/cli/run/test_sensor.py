"""A sensor's frames become pictures, with the output and the refusals that a user expects."""

import os

from harness import NEUTRAL, Case, names, read, write
from pictures import Picture, decode, encode, flat

RAW = f"{NEUTRAL} --size 2x2 --format"
FILES = "--dark dark.png --flat flat.png --defects defects.png"


def gray(*samples, depth=8):
    return Picture(len(samples), 1, 1, depth, list(samples))


class Sensor(Case):
    def setUp(self):
        super().setUp()
        write("dark.png", encode(gray(10, 20, 0, 30)))
        write("flat.png", encode(gray(110, 220, 255, 180)))
        write("defects.png", encode(gray(0, 0, 1, 0)))
        write("in/a.png", encode(gray(30, 100, 255, 130)))

    def test_packed_frames_come_out_unpacked(self):
        out = self.go(f"{RAW} mono12p - -o -", data=bytes.fromhex("23b12a fe0304")).out
        self.assertEqual(out, bytes.fromhex("2301 ab02 fe03 4000"))

    def test_a_mosaic_comes_out_in_colour(self):
        self.go(f"{RAW} bayer_grbg8 - -o a.png", data=bytes([20, 10, 30, 20]))
        self.assertEqual(decode(read("a.png")), Picture(2, 2, 3, 8, [10, 20, 30] * 4))
        write(
            "m.png",
            encode(
                Picture(
                    2,
                    2,
                    1,
                    16,
                    [4, 104, 104, 204],
                )
            ),
        )
        words = f"{NEUTRAL} m.png --bits 10 --bayer bggr --black-level 4 --output-bits 10"
        for gains in ("0.5,1,3", "0.5,3"):
            out = self.go(f"{words} --white-balance {gains} --container raw -o -").out
            self.assertEqual(out, bytes([100, 0, 100, 0, 0, 0] * 4))

    def test_calibration_holds_through_a_change_of_depth_and_a_lost_worker(self):
        write("in/b.png", encode(gray(30, 100, 999, 130, depth=16)))
        self.go(f"{NEUTRAL} in {FILES} --isolation process --inject kill@2 -o out/")
        for name in ("a.png", "b.png"):
            self.assertEqual(list(decode(read(f"out/{name}")).samples), [30, 60, 80, 100])

    def test_a_raw_dark_has_the_layout_of_the_frames(self):
        write("dark.raw", bytes([1, 2, 3, 4]))
        out = self.go(f"{RAW} gray - --dark dark.raw -o -", data=bytes([9, 9, 9, 2])).out
        self.assertEqual(out, bytes([8, 7, 6, 0]))

    def test_an_image_calibrates_packed_frames(self):
        write("dark.png", encode(Picture(2, 2, 1, 16, [0x23, 0xAB, 0xFE, 0x40])))
        words = f"{RAW} Mono12p - --dark dark.png -o -"
        out = self.go(words, data=bytes.fromhex("23b12a fe0304")).out
        self.assertEqual(out, bytes.fromhex("0001 0002 0003 0000"))

    def test_a_frame_of_another_size_fails_alone(self):
        write("in/b.png", encode(flat(1)))
        self.refuse(1, f"in {FILES} -o out/", "dark.png is 4x1")
        self.assertEqual(names("out"), ["a.png"])

    def test_files_that_suit_no_frame_end_the_run(self):
        write("in/b.png", read("in/a.png"))
        write("cut.png", read("dark.png")[:-20])
        for words, expected in [
            ("--dark cut.png", "--dark"),
            ("--dark flat.png --flat dark.png", "no pixel is good"),
        ]:
            with self.subTest(words):
                self.refuse(2, f"in {words} -o out/", expected)

    def test_refusals(self):
        write("large.png", encode(flat(1)))
        for words, expected in [
            ("--flat large.png", "16x12, and must be 4x1"),
            ("--dark flat.png --flat dark.png", "no pixel is good"),
            ("--white-balance 2,2", "Bayer mosaic"),
            ("--white-balance 2", "expected gains"),
            ("--white-balance 2,0,1", "expected gains"),
            ("--black-level 255", "black level"),
            ("--bayer rgb", "rggb|bggr"),
            ("--output-format Y10P", "Y10P"),
        ]:
            with self.subTest(words):
                self.refuse(2, f"in/a.png {words} -o o.png", expected)
        self.refuse(2, "test:8x8:Y10P -o null", "no packed formats")
        self.refuse(2, "in/a.png --dark dark.png -yo dark.png", "dark.png")
        self.assertFalse(os.path.exists("o.png"))
