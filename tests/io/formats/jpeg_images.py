"""JPEG in files and pipes, against Pillow and djpeg."""

import io
import struct

import numpy as np
from harness import DATA, NEUTRAL, names, needs, needs_data, read, write
from peers import PictureCase, jpeg, opened, pages, random, smooth, tool
from pictures import encode, noise
from PIL import Image, ImageOps

IMAGES = [jpeg(smooth(seed=seed), progressive=seed == 1) for seed in range(3)]
FRAMES = [opened(image) for image in IMAGES]


def with_frame_header(marker=0xC0, bits=8, height=37, width=50):
    at = IMAGES[0].index(b"\xff\xc0")
    header = struct.pack(">BBHBHH", 0xFF, marker, 17, bits, height, width)
    return IMAGES[0][:at] + header + IMAGES[0][at + len(header) :]


class Files(PictureCase):
    def assert_close(self, words, expected):
        self.go(f"{NEUTRAL} {words} -o ../close.tif")
        for page, wanted in zip(pages("../close.tif"), expected, strict=True):
            self.assertLessEqual(np.abs(page - wanted.astype(int)).max(), 1)

    @needs("cjpeg")
    def test_against_other_readers(self):
        ways = ["", "-progressive", "-grayscale", "-sample 1x1", "-sample 2x1", "-sample 4x1"]
        ways += ["-rgb", "-arithmetic", "-restart 1", "-grayscale -progressive -quality 100"]
        source = b"P6 51 37 255\n" + random(37, 51, 3).tobytes()
        images = [tool(f"cjpeg {way}", source) for way in ways]
        for number, image in enumerate(images):
            write(f"{number}.jpg", image)
        readers = (images, [tool("djpeg", image) for image in images])
        self.assert_close(". .", [opened(image) for reader in readers for image in reader])

    @needs_data
    def test_a_photograph(self):
        write("a.jpg", read(DATA / "photos/flower_q85_444.jpg"))
        self.assert_close("a.jpg", [opened(read("a.jpg"))])

    def test_orientations(self):
        expected = []
        for number in range(10):
            order, start = ("<", b"II*\0") if number % 2 else (">", b"MM\0*")
            exif = b"Exif\0\0" + start + struct.pack(order + "IHHHIH6x", 8, 1, 274, 3, 1, number)
            write(f"{number}.jpg", jpeg(smooth(), exif=exif))
            expected.append(np.array(ImageOps.exif_transpose(Image.open(f"{number}.jpg"))))
        self.assertEqual(expected[6].shape, (50, 37, 3))
        self.assert_frames(".", expected)

    def test_the_profile_is_kept(self):
        profile = random(70000).tobytes()
        write("a.JPG", jpeg(smooth(), icc_profile=profile))
        self.go("a.JPG -o out/")
        with Image.open("out/a.JPG.png") as image:
            self.assertEqual(image.info["icc_profile"], profile)

    def test_nothing_is_padded_with_grey(self):
        for number, image in enumerate(IMAGES[:2]):
            for length in range(2, len(image), 23):
                write(f"in/{number}-{length}.jpg", image[:length])
        write("in/ended.jpg", IMAGES[0][:-100] + b"\xff\xd9")
        write("in/between-scans.jpg", IMAGES[1][: IMAGES[1].rindex(b"\xff\xda")])
        result = self.go("in -o out/", code=1)
        self.assert_counts(result, frames_out=0, failed=len(names("in")))
        self.refuse(1, "in/between-scans.jpg -o null", "cut short")
        self.refuse(1, "in/ended.jpg -o null", "premature end")

    def test_what_is_not_supported_is_named(self):
        cmyk = io.BytesIO()
        Image.new("CMYK", (8, 8)).save(cmyk, "JPEG")
        scans = IMAGES[1][IMAGES[1].index(b"\xff\xda") :]
        first_scan = scans[: scans.index(b"\xff\xc4")]
        repeatable = first_scan[:13] + b"\0" + first_scan[14:]  # at full precision
        for data, expected in [
            (cmyk.getvalue(), "CMYK"),
            (with_frame_header(0xC1, bits=12), "12-bit"),
            (with_frame_header(0xC3), "lossless"),
            (with_frame_header(0xC5), "hierarchical"),
            (b"\xff\xd8\xff\xf7" + bytes(20) + b"\xff\xd9", "JPEG-LS"),
            (b"\0\0\0\x0cjP  \r\n\x87\n" + bytes(20), "JPEG 2000"),
            (with_frame_header(height=20000, width=20000), "--max-pixels 400000000"),
            (with_frame_header(width=40000), "32768"),
            (IMAGES[1].replace(first_scan, repeatable * 600), "500 scans"),
        ]:
            write("a.jpg", data)
            self.refuse(1, "a.jpg -o null", expected)
            self.refuse(1, "- -o null", expected, data=data)


class Streams(PictureCase):
    def test_in_a_pipe_or_a_file(self):
        data = IMAGES[0] + bytes(99) + IMAGES[1] + IMAGES[2] + b"\n"
        self.assertEqual(self.assert_frames("-", FRAMES, data=data).err, "")
        for name in ("a.mjpeg", "a.jpg"):
            write(name, data)
            self.assert_frames(name, FRAMES)
        self.assert_frames("a.mjpeg a.mjpeg", FRAMES * 2)
        self.assertIn("several JPEG", self.go("a.jpg a.jpg -o null", code=1).err)
        png = encode(noise())
        self.assert_frames("-", [opened(png), FRAMES[0]] * 2, data=(png + IMAGES[0]) * 2)

    def test_a_cut_image_costs_one_frame(self):
        data = IMAGES[0] + IMAGES[2][:-50] + IMAGES[1] + IMAGES[2][:-50]
        self.assert_counts(self.assert_frames("-", FRAMES[:2], data=data, code=1), failed=2)

    def test_what_a_phone_adds_is_no_frame(self):
        preview = jpeg(smooth(8, 8))
        index = b"MPF\0MM\0*" + struct.pack(">IHHHIII", 8, 1, 0xB001, 4, 1, 2, 0)
        segments = b"".join(
            struct.pack(">BBH", 0xFF, marker, len(body) + 2) + body
            for marker, body in ((0xE1, b"Exif\0\0" + preview), (0xE2, index))
        )
        photo = IMAGES[0][:2] + segments + IMAGES[0][2:]
        write("a.jpg", photo + preview + b"ftypmp42")
        self.assert_frames("a.jpg a.jpg", FRAMES[:1] * 2)
        result = self.assert_frames("-", FRAMES[:2], data=read("a.jpg") + IMAGES[1])
        self.assertIn("passed over", result.err)
        self.assert_frames("-", FRAMES[:2], data=photo + IMAGES[1])
        write("older.jpg", photo.replace(b"MPF", b"XYZ") + preview)
        self.assert_frames("older.jpg", FRAMES[:1])
