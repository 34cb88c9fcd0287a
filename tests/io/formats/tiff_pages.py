"""The samples of a TIFF page, in and out."""

import os
import resource

import numpy as np
import tifffile
from harness import DATA, NEUTRAL, needs, needs_data, read, write
from peers import PictureCase, made_up, opened, pages, random, save_stack, smooth, tool
from PIL import Image, ImageOps

LAYOUTS = [
    {},
    {"byteorder": ">", "rowsperstrip": 5, "compression": "zlib"},
    {"bigtiff": True, "tile": (16, 32), "planarconfig": "separate"},
    {"bigtiff": True, "byteorder": ">", "planarconfig": "separate", "rowsperstrip": 4},
    {"tile": (64, 64), "compression": "lzma"},
]
KINDS = [(channels, kind) for channels in (1, 2, 3, 4) for kind in ("u1", "u2")]
KINDS += [(1, "f4"), (1, "i1"), (1, "i2"), (3, "i2")]


def save(path, array, **options):
    channels = array.shape[2] if array.ndim == 3 else 1
    options.setdefault("photometric", "rgb" if channels > 2 else "minisblack")
    if channels % 2 == 0:
        options.setdefault("extrasamples", ["unassalpha"])
    planes = options.pop("planarconfig", "contig") if channels > 1 else None
    stored = np.moveaxis(array, 2, 0) if planes == "separate" else array
    tifffile.imwrite(path, stored, **options | {"planarconfig": planes})


def picture(channels, kind):
    return random(21, 35, channels, kind=kind).squeeze()


class Unchanged(PictureCase):
    def test_from_tifffile(self):
        for channels, kind in KINDS:
            with self.subTest(channels=channels, kind=kind):
                array = picture(channels, kind)
                for number, layout in enumerate(LAYOUTS):
                    save(f"{number}.tif", array, **layout)
                self.assertEqual(self.assert_frames(".", [array] * len(LAYOUTS)).err, "")

    @needs("tiffcp")
    def test_from_tiffcp(self):
        ways = [
            "-c lzw",
            "-c lzw:2 -B",
            "-c zip:2 -8",
            "-c packbits -r 3",
            "-c zstd -t -w 16 -l 16",
        ]
        for channels, kind, own in [
            (1, "u2", "-f lsb2msb"),
            (3, "u1", "-p separate"),
            (4, "u2", "-c lzma"),
            (1, "f4", "-c zip:3"),
        ]:
            with self.subTest(channels=channels, kind=kind):
                array = picture(channels, kind)
                save("../a.tif", array)
                for number, way in enumerate([*ways, own]):
                    tool(f"tiffcp {way} ../a.tif {number}.tif")
                self.assert_frames(".", [array] * 6)
                tool("tiffcp ../out.tif ../copy.tif")
                self.assert_pages("../copy.tif", [array] * 6)

    @needs("tiffcp")
    def test_fax_and_jpeg_compression(self):
        bits = random(21, 35) > 127
        Image.fromarray(bits).save("bits.tif")
        save("colour.tif", smooth())
        tool("tiffcp -c g4 bits.tif a.tif")
        tool("tiffcp -c jpeg -r 16 colour.tif b.tif")
        Image.fromarray(smooth()).convert("YCbCr").save("c.tif")
        self.assert_frames("a.tif b.tif", [bits.astype("u1") * 255, opened(read("b.tif"))])
        self.go(f"{NEUTRAL} c.tif -o rgb.tif")
        self.assertLessEqual(np.abs(pages("rgb.tif")[0] - smooth().astype(int)).max(), 3)

    @needs_data
    def test_a_thermal_cameras_file(self):
        write("a.tiff", read(DATA / "thermal/radiometric.tiff"))
        self.assert_frames("a.tiff", [opened(read("a.tiff")).astype("u2")])

    def test_kinds_of_alpha(self):
        array = picture(4, "u1")
        array[..., :3] = array[..., :3].astype(int) * array[..., 3:] // 255
        for kind, number in (("unspecified", 0), ("assocalpha", 1)):
            save("a.tif", array, extrasamples=[kind])
            self.assert_frames("a.tif", [array])
            with tifffile.TiffFile("../out.tif") as file:
                self.assertEqual(file.pages[0].extrasamples, (number,))
        save("a.tif", np.array([[[10, 20, 51, 51]] * 2] * 2, "u1"), extrasamples=["assocalpha"])
        self.go(f"{NEUTRAL} a.tif -o a.png")
        self.assertEqual(opened(read("a.png"))[0, 0].tolist(), [50, 100, 255, 51])

    def test_resolution_and_profile(self):
        profile = random(301).tobytes()
        tags = [(34675, 7, len(profile), profile, False)]
        size = {"resolution": ((20000, 3), (5, 1)), "resolutionunit": 3}
        save("a.tif", picture(3, "u1"), extratags=tags, **size)
        self.go(f"{NEUTRAL} a.tif -o a.png")
        self.assert_frames("a.tif a.png", [picture(3, "u1")] * 2)
        with tifffile.TiffFile("../out.tif") as file:
            self.assertEqual([page.tags[34675].value for page in file.pages], [profile] * 2)
            kept = [file.pages[0].tags[tag].value for tag in (282, 283, 296)]
            self.assertEqual(kept, [(20000, 3), (5, 1), 3])
        self.go("a.tif --output-format gray -o grey.tif")
        self.assertNotIn(profile, read("grey.tif"))


class Converted(PictureCase):
    def test_min_is_white(self):
        grey, with_alpha, floats = picture(1, "u2"), picture(2, "u1"), picture(1, "f4")
        for number, array in enumerate((grey, with_alpha, floats)):
            save(f"{number}.tif", array, photometric="miniswhite")
        with_alpha[..., 0] ^= 255
        self.assert_frames(".", [~grey, with_alpha, 1 - floats])

    def test_packed_depths(self):
        for bits in (1, 2, 4, 6, 10, 12, 14):
            top = (1 << bits) - 1
            codes = random(5, 7, kind="u2") & top
            rows = np.unpackbits(codes.astype(">u2").view("u1").reshape(5, 7, 2), axis=2)
            data = np.packbits(rows[..., 16 - bits :].reshape(5, -1), axis=1).tobytes()
            write("a.tif", made_up(data, 7, 5, bits))
            expected = codes if bits > 8 else np.rint(codes * 255 / top).astype("u1")
            self.assertEqual(self.assert_frames("a.tif", [expected]).err, "")
        self.assert_frames("a.tif --output-bits 16", [np.rint(codes * 65535.0 / top).astype("u2")])

    def test_wide_and_narrow_numbers_become_floats(self):
        arrays = [picture(1, kind) for kind in ("f2", "f8", "u4", "i4", "u8", "i8")]
        arrays[0][0, 0] = 1e-7
        for number, array in enumerate(arrays):
            save(f"{number}.tif", array, byteorder="<>"[number % 2])
        self.assert_frames(".", [array.astype("f4") for array in arrays])

    def test_float_colour(self):
        array = picture(3, "u2")
        save("a.tif", (array / 65535).astype("f4"))
        self.assertEqual(self.assert_frames("a.tif a.tif", [array] * 2).err.count("16 bits"), 1)
        save("a.tif", array.astype("f4"))
        self.refuse(1, "a.tif -o null", "outside 0...1")

    def test_signed_samples_keep_their_order(self):
        save("a.tif", np.array([[-32768, -1], [0, 32767]], "i2"))
        self.go(f"{NEUTRAL} a.tif -o a.png")
        self.assertEqual(opened(read("a.png")).tolist(), [[0, 32767], [32768, 65535]])

    def test_palettes(self):
        indices, table = picture(1, "u1"), random(3, 256, kind="u2")
        small = table >> 8
        for number, stored in enumerate((table, small * 257, small * 256, small, small[[0, 0, 0]])):
            save(f"{number}.tif", indices, photometric="palette", colormap=stored)
        colours = small.T[indices].astype("u1")
        self.assert_frames(".", [table.T[indices], colours, colours, colours, colours[..., 0]])

    def test_orientations(self):
        array, expected = random(70, 67, 3), []
        for number in range(1, 9):
            save(f"{number}.tif", array, extratags=[(274, 3, 1, number, False)])
            image = Image.fromarray(array)
            image.getexif()[274] = number
            expected.append(np.array(ImageOps.exif_transpose(image)))
        self.assert_frames(".", expected)

    def test_other_frames_to_tiff(self):
        array = picture(3, "u1")
        raw = "- --size 35x21 --format bgr24"
        self.assert_frames(raw, [array[..., ::-1]], data=array.tobytes())
        codes = picture(1, "u2") >> 4
        self.assert_frames("- --size 35x21 --format gray12", [codes], data=codes.tobytes())
        self.refuse(2, "- --size 8x8 --format nv12 -o a.tif", "--matrix", data=bytes(96))
        self.refuse(2, "test:8x8 --frames 1 --output-format nv12 -o a.tif", "TIFF cannot hold")
        yuv = "test:8x8:nv12 --frames 1 --matrix bt709 --range full"
        self.go(f"{NEUTRAL} {yuv} -o a.png")
        self.assert_frames(yuv, [opened(read("a.png"))])
        for name in ("sheet.raw", "sheet.tif"):
            self.go(f"test:8x8 --frames 1 -e laplacian -o {name}")
        self.assertEqual(pages("sheet.tif")[0].tobytes(), read("sheet.raw"))


class Refused(PictureCase):
    def test_what_is_not_supported_is_named(self):
        for fields, expected in [
            ({"t262": 5, "t277": 4}, "CMYK"),
            ({"t262": 8, "t277": 3}, "Lab"),
            ({"t277": 5}, "5 channels"),
            ({"t277": 2}, "2 channels"),
            ({"bits": 64, "t339": 6}, "complex"),
            ({"bits": 24, "t339": 3}, "24-bit float"),
            ({"bits": 32, "t262": 2, "t277": 3}, "32-bit integer"),
            ({"t259": 34712}, "JPEG 2000"),
            ({"t32997": 4}, "volume"),
            ({"t254": 1, "t330": 8}, "DNG"),
        ]:
            write("a.tif", made_up(bytes(128), 4, 4, **fields))
            self.refuse(1, "a.tif -o null", "a.tif", expected, "not supported")

    def test_broken(self):
        save_stack("a.tif", picture(1, "u2"), compression="zlib")
        whole = read("a.tif")
        for data, expected in [
            (b"", "empty"),
            (whole[:6], "cut short"),
            (whole[:40], "cut short"),
            (whole[:-9], "cut short"),
            (made_up(bytes(15), 4, 4, t279=16), "cut short"),
            (made_up(bytes(range(128, 256)), 64, 64, t259=5), "cannot decode"),
            (whole[:-600] + bytes(600), "cannot decode"),
        ]:
            write("a.tif", data)
            self.refuse(1, "a.tif -o out/", "a.tif", expected)
            self.assertEqual(os.listdir("out"), [])

    def test_limits_are_met_before_memory_is_spent(self):
        for data, expected in [
            (made_up(b"0", 20000, 20000), "--max-pixels 400000000"),
            (made_up(b"0", 1, 4000000000, t278=1), "32768"),
            (made_up(b"0", 16000, 16000, 16), "cut short"),
            (made_up(b"0", 8, 8, t259=8, t322=1 << 15, t323=1 << 15), "limit"),
            (made_up(b"0", 8, 8, t259=8, t279=4000000000), "cut short"),
            (made_up(b"0", 16000, 16000, t259=8, t322=1, t323=1), "TIFF image"),
        ]:
            write("a.tif", data)
            self.refuse(1, "a.tif -o null", expected)
        self.assertLess(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss, 200_000)
