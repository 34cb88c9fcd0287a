"""Y4M, raw frames and concatenated PNG, on files, FIFOs and the standard streams."""

import os
import socket
import subprocess

from harness import NEUTRAL, Case, command, names, read, write
from pictures import decode, encode, noise, random_frames, split, y4m

FRAMES = random_frames(3, 7 * 5 + 2 * 4 * 3)
PLAIN = "W7 H5 F25:1 Ip A0:0 C420jpeg"


class Y4m(Case):
    def through(self, data, words=""):
        return self.go(f"{NEUTRAL} {words} - -o -", data=data).out

    def test_headers_vary(self):
        for given, written in [
            ("W7 H5", PLAIN),
            ("C420 Xfoo=bar  H5 Znew W7 F0:0 \r", PLAIN),
            ("H5 W7 XYSCSS=420PALDV", "W7 H5 F25:1 Ip A0:0 C420paldv"),
            (
                "XCOLORRANGE=FULL C420MPEG2 A128:117 It F30000:1001 H5 W7",
                "W7 H5 F30000:1001 It A128:117 C420mpeg2 XCOLORRANGE=FULL",
            ),
        ]:
            self.assertEqual(
                self.through(y4m(given, FRAMES, b"FRAME Ip Xkey=1\n")), y4m(written, FRAMES)
            )

    def test_deep_samples(self):
        for space, count in (("mono12", 35), ("420p10", 59), ("422p14", 75), ("444p9", 105)):
            frames = [
                bytes(b for value in frame for b in (value, value & 1))
                for frame in random_frames(2, count)
            ]
            stream = y4m(f"W7 H5 F1:1 Ip A1:1 C{space}", frames)
            self.assertEqual(self.through(stream), stream)

    def test_the_header_fits_old_readers(self):
        tags = (
            "W7 H5 F2147483647:2147483646 A2147483647:2147483645 C420mpeg2 XCOLORRANGE=LIMITED X"
            + "x" * 200
        )
        line = self.through(y4m(tags, FRAMES)).partition(b"\n")[0]
        self.assertLess(len(line), 96)
        self.assertRegex(line, b"F2147483647:2147483646 .*C420mpeg2 XCOLORRANGE=LIMITED")

    def test_the_pace_becomes_the_rate(self):
        self.assertIn(b" F500:1 ", self.through(y4m(PLAIN, FRAMES), "--fps 500"))

    def test_bad_headers(self):
        for tags, expected in [
            ("W7", "no H"),
            ("W7 H-5", "H-5"),
            ("W7 H5 F30", "F30"),
            ("W7 H5 C411", "411"),
        ]:
            self.refuse(1, "- -o null", "stdin", expected, data=y4m(tags, FRAMES))

    def test_damage_is_placed_and_earlier_frames_kept(self):
        whole = y4m(PLAIN, FRAMES[:2])
        for tail, offset in (
            (b"FRAME\n123", len(whole) + 9),
            (b"FRA", len(whole)),
            (FRAMES[2], len(whole)),
        ):
            write("in.y4m", whole + tail)
            for source, data in (("in.y4m", None), ("-", whole + tail)):
                result = self.refuse(
                    1, f"-y {NEUTRAL} {source} -o out.y4m", f"byte {offset}", data=data
                )
                self.assert_counts(result, frames_out=2, failed=1)
                self.assertEqual(read("out.y4m"), whole)

    def test_padded_rows_give_no_frame(self):
        for tags, size in (
            ("W1366 H4", 1368 * 4 + 684 * 4),
            ("W6 H2 Cmono", 16),
            ("W8 H2 Cmono", 64),
        ):
            for count in (1, 3):
                padded = y4m(tags, [bytes(size)] * count)
                write("in.y4m", padded)
                for source, data in (("in.y4m", None), ("-", padded)):
                    self.assertEqual(self.refuse(1, f"{source} -o -", "padded", data=data).out, b"")
        joined = y4m(PLAIN, FRAMES) + y4m(PLAIN, [bytes(72)])
        self.assert_counts(self.refuse(1, "- -o null", "padded", data=joined), frames_out=3)

    def test_a_cut_after_the_first_frame_keeps_it(self):
        for tail in (b"FR", b"FRAME\n1", b"YUV"):
            result = self.refuse(1, f"{NEUTRAL} - -o -", data=y4m(PLAIN, FRAMES[:1]) + tail)
            self.assertEqual(result.out, y4m(PLAIN, FRAMES[:1]))

    def test_blank_lines_at_the_end(self):
        for count in (1, 3):
            stream = y4m(PLAIN, FRAMES[:count])
            for tail in (b"\n", b"\r\n  \r\n\r\n"):
                self.assertEqual(self.through(stream + tail), stream)
        self.assert_counts(self.go("- -o null", data=encode(noise()) + b"\n"), frames_out=1)

    def test_a_live_first_frame_does_not_wait_for_the_second(self):
        stream = y4m(PLAIN, FRAMES[:1])
        process = self.start(f"{NEUTRAL} - -o -", stdin=subprocess.PIPE)
        os.write(process.stdin.fileno(), stream)
        self.assertEqual(process.stdout.read(len(stream)), stream)
        self.finish(process)

    def test_a_wrong_extension(self):
        for name in ("in.yuv", "in.raw", "in.png", "in"):
            write(name, y4m(PLAIN, FRAMES))
            self.assertEqual(self.go(f"{NEUTRAL} {name} -o -").out, read(name))
        self.refuse(1, "in in.png -o null", "in.png", "Y4M")

    def test_joined_streams(self):
        self.assertEqual(self.through(y4m(PLAIN, FRAMES) * 2), y4m(PLAIN, FRAMES * 2))
        other = y4m("W2 H2", random_frames(4, 6))
        result = self.refuse(
            1,
            f"{NEUTRAL} - -o -",
            "cannot change",
            data=y4m(PLAIN, FRAMES) + other + y4m(PLAIN, FRAMES),
        )
        self.assertEqual(result.out, y4m(PLAIN, FRAMES * 2))

    def test_colour_is_not_guessed(self):
        red = y4m("W2 H2 C444", [bytes([63] * 4 + [102] * 4 + [240] * 4)])
        self.refuse(2, "- -o x.png", "--matrix", "--range", data=red)
        self.go(f"{NEUTRAL} - --matrix bt709 --range limited -o x.png", data=red)
        for got, wanted in zip(decode(read("x.png")).samples[:3], (255, 0, 0), strict=True):
            self.assertAlmostEqual(got, wanted, delta=1)


class Raw(Case):
    def test_strides(self):
        for pixels, stride, planes in [
            ("1366x3 --format rgb24", "4100", [(4098, 4100, 3)]),
            ("1366x3 --format RGB24", "-4100", [(4098, -4100, 3)]),
            ("3x2100 --format gray16le", "7", [(6, 7, 2100)]),
            ("5x3 --format nv12", "8", [(5, 8, 3), (6, 8, 2)]),
            ("5x3 --format yuv420p", "8", [(5, 8, 3), (3, 4, 2), (3, 4, 2)]),
            ("5x3 --format yuv420p", "6,16,3", [(5, 6, 3), (3, 16, 2), (3, 3, 2)]),
        ]:
            packed = padded = b""
            for size, step, count in planes * 12:
                rows = random_frames(count, size, len(packed))
                packed += b"".join(rows)
                padded += b"".join(
                    row.ljust(abs(step), b"\xaa") for row in rows[:: 1 if step > 0 else -1]
                )
            write("in.raw", padded)
            for source, data in (("in.raw", None), ("-", padded)):
                out = self.go(
                    f"{NEUTRAL} {source} --size {pixels} --stride {stride} -o -", data=data
                ).out
                self.assertEqual(out, packed, pixels)

    def test_y4m_and_png_are_not_taken_for_raw_frames(self):
        for kind, data in (("Y4M", y4m(PLAIN, FRAMES)), ("PNG", encode(noise()))):
            write("in.yuv", data)
            for source, piped in (("in.yuv", None), ("-", data)):
                words = f"{source} --size 7x5 --format yuv420p -o -"
                self.assertEqual(self.refuse(1, words, f"this is {kind}", data=piped).out, b"")
        for data in (b"YUV4", b"YUV4MPEG1234"):
            words = f"{NEUTRAL} - --size 2x2 --format gray -o -"
            self.assertEqual(self.go(words, data=data).out, data)

    def test_a_short_last_frame(self):
        result = self.refuse(
            1, f"{NEUTRAL} - --size 4x4 --format gray -o -", "byte 40", "--size", data=bytes(40)
        )
        self.assertEqual(result.out, bytes(32))


class Transport(Case):
    PICTURES = [noise(200, 150, seed=seed) for seed in range(2)] + [noise(5, 5, 2, 16)]
    PNGS = b"".join(encode(picture) for picture in PICTURES)

    def test_concatenated_png(self):
        out = self.go(f"{NEUTRAL} - -o -", data=self.PNGS).out
        self.assertEqual([decode(image) for image in split(out)], self.PICTURES)
        write("all.png", self.PNGS)
        self.go(f"{NEUTRAL} all.png --container png -o copy.png")
        self.assertEqual(read("copy.png"), out)
        self.assertIn("several", self.go("all.png copy.png -o null", code=1).err)

    def test_damaged_png_in_a_stream(self):
        one = encode(noise())
        result = self.refuse(1, "- -o null", f"byte {len(one) + 50}", data=one + one[:50])
        self.assert_counts(result, frames_out=1, failed=1)
        result = self.refuse(
            1, "- -o null", f"byte {len(one)}", data=one + one[:60] + b"??" + one[62:] + one
        )
        self.assert_counts(result, frames_out=2, failed=1)

    def test_stdout_picks_its_container(self):
        for pixels, start in [
            ("gray16", b"YUV4"),
            ("nv12", b"YUV4"),
            ("rgb24", b"\x89PNG"),
            ("grayf32", b"\x89PNG"),
        ]:
            self.assertEqual(self.go(f"test:8x8:{pixels} --frames 1 -o -").out[:4], start)

    def test_fifos_whose_other_ends_come_late(self):
        os.mkfifo("in")
        os.mkfifo("out")
        stream = y4m(PLAIN, FRAMES)
        process = self.start(f"{NEUTRAL} in -o out")
        with open("in", "wb", buffering=0) as fifo:
            for offset in range(len(stream)):
                fifo.write(stream[offset : offset + 1])
        self.assertEqual(read("out"), stream)
        self.finish(process)
        self.assertEqual(names("."), ["in", "out"])

    def test_redirected_files_and_sockets(self):
        write("in", y4m(PLAIN, FRAMES))
        ours, theirs = socket.socketpair()
        with open("in", "rb") as source, ours, theirs:
            self.go(f"{NEUTRAL} - -o -", stdin=source, stdout=theirs)
            self.assertEqual(ours.recv(4096), read("in"))
            self.assertTrue(os.get_blocking(theirs.fileno()))
        write("out", b"before")
        with open("out", "ab") as target:
            self.go(f"{NEUTRAL} in -o -", stdout=target)
        self.assertEqual(read("out"), b"before" + read("in"))

    def test_a_reader_that_goes_away(self):
        for container in ("y4m", "png"):
            reader = self.enterContext(
                subprocess.Popen(
                    ["head", "-c", "100"], stdin=subprocess.PIPE, stdout=subprocess.DEVNULL
                )
            )
            self.refuse(
                1, f"test:320x240 --container {container} -o -", "gone away", stdout=reader.stdin
            )


class Scene(Case):
    def test_every_format_shows_the_same_moving_picture(self):
        listing = subprocess.check_output(command("--list-formats"), text=True)
        words = (
            f"{NEUTRAL} --frames 2 --container raw --output-format gray "
            "--range full --matrix bt601 -o -"
        )
        wanted = self.go(f"test:97x61:gray {words}").out
        self.assertNotEqual(wanted[: 97 * 61], wanted[97 * 61 :])
        self.assertGreater(max(wanted) - min(wanted), 200)
        for line in (line for line in listing.splitlines() if " raw" in line):
            got = self.go(f"test:97x61:{line.split()[0]} {words}").out
            self.assertLess(
                sum(abs(a - b) for a, b in zip(got, wanted, strict=True)) / len(got), 3, line
            )

    def test_alpha_is_opaque_and_bits_are_kept(self):
        self.assertEqual(
            set(self.go("test:50x50:rgba --frames 3 --container raw -o -").out[3::4]), {255}
        )
        out = self.go(f"{NEUTRAL} test:50x50 --bits 12 --frames 1 --container raw -o -").out
        self.assertEqual(max(out[1::2]), 15)
