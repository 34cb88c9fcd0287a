"""TIFF stacks as frames, in and out, and folders of several kinds of file."""

import contextlib
import os
import re
import resource
import shutil
import signal
import struct
import subprocess
import time
from pathlib import Path

import tifffile
from harness import NEUTRAL, SANITIZED, metric, names, read, wait_until, write
from peers import PictureCase, jpeg, made_up, opened, pages, random, save_stack, smooth
from pictures import encode, noise
from PIL import Image

FRAMES = random(6, 12, 16, kind="u2")
PNG = encode(noise())
JPEG = jpeg(smooth())
GREY = [random(12, 16, seed=seed) for seed in range(4)]


def save_png(path, frame):
    os.makedirs(os.path.dirname(path), exist_ok=True)
    Image.fromarray(frame).save(path, "PNG")


def mixed_folder():
    """Returns its frames."""
    save_png("in/f2.PNG", GREY[0])
    save_png("in/f11.png", GREY[1])
    save_stack("in/f3.Tiff", FRAMES[:2])
    write("in/f1.JPG", JPEG)
    write("in/f10.jpeg", jpeg(GREY[2]))
    return [opened(JPEG), GREY[0], *FRAMES[:2], opened(jpeg(GREY[2])), GREY[1]]


def folder_with_strays():
    """Its frames are GREY. Returns the names of the strays, of which one comes first."""
    for number in (1, 2, 4):
        save_png(f"in/f{number}.png", GREY[number - 1])
    save_stack("in/f3.tif", GREY[2])
    write("in/a.jpg", jpeg(GREY[0][:6, :8]))
    save_stack("in/f1s.TIF", FRAMES[:, :6])
    write("in/f2x.jpg", b"no picture at all")
    write("in/f3x.tif", made_up(b"ab", 2, 1, t259=9999))
    return ["a.jpg", "f1s.TIF", "f2x.jpg", "f3x.tif"]


def left_out(result):
    return sorted(re.findall(r"in/(\S+) is left out", result.err))


def numbered(stem, count, extension="tif"):
    return [f"{stem}_{page:06}.{extension}" for page in range(1, count + 1)]


def directories(path):
    with tifffile.TiffFile(path) as file:
        return [(page.offset, page.offset + 2 + 12 * len(page.tags)) for page in file.pages]


class Reading(PictureCase):
    def test_pages_may_differ_and_thumbnails_are_left_out(self):
        frames = [FRAMES[0], smooth(), random(9, 9, kind="f4")]
        with tifffile.TiffWriter("a.tif") as file:
            for frame in frames:
                file.write(frame[::2, ::2], subfiletype=1)
                file.write(frame, subifds=1)
                file.write(frame[::4, ::4], subfiletype=1)
        self.assert_frames("a.tif", frames)
        save_stack("a.tif", FRAMES[0], subfiletype=1)
        self.assert_frames("a.tif", FRAMES[:1])

    def test_stacks_with_one_directory(self):
        for options in ({"imagej": True, "byteorder": ">"}, {}):
            save_stack("a.tif", FRAMES, truncate=True, **options)
            self.assertEqual(len(directories("a.tif")), 1)
            self.assert_frames("a.tif", FRAMES)
            write("a.tif", read("a.tif")[:-9])
            self.assertIn("page 6: ", self.assert_frames("a.tif", FRAMES[:5], code=1).err)
        save_stack("a.tif", FRAMES[0], description="ImageJ=1.54\nimages=6\n", metadata=None)
        self.assert_frames("a.tif", FRAMES[:1])
        planes = [(33629, 5, 6, (1, 1) * 6, False)]
        save_stack("a.stk", FRAMES[0], extratags=planes, metadata=None)
        write("a.stk", read("a.stk") + FRAMES[1:].tobytes())
        self.assert_frames("a.stk", FRAMES)

    def test_hyperstacks(self):
        for kind in ("imagej", "ome"):
            for axes, warnings in (("TCYX", 1), ("TZYX", 0)):
                options = {kind: True, "metadata": {"axes": axes}}
                save_stack("a.tif", FRAMES.reshape(3, 2, 12, 16), **options)
                result = self.assert_frames("a.tif", FRAMES)
                self.assertEqual(result.err.count("hyperstack"), warnings)

    def test_a_flaw_costs_one_frame_after_the_others(self):
        for frame in FRAMES:
            save_stack("a.tif", frame, append=True)
        whole, places = read("a.tif"), directories("a.tif")
        cases = [(whole[: places[4][0] + 9], 4, "cut short"), (whole * 2, 6, "another starts")]
        for last, first in ((0, 0), (5, 0), (5, 2), (4, 3), (5, 5)):
            at = places[last][1]
            looped = whole[:at] + struct.pack("<I", places[first][0]) + whole[at + 4 :]
            cases.append((looped, last + 1, "loops"))
        for data, count, expected in cases:
            write("a.tif", data)
            result = self.assert_frames("a.tif", FRAMES[:count], code=1)
            self.assert_counts(result, failed=1)
            self.assertIn(expected, result.err)

    def test_a_bad_page_ends_neither_a_stack_nor_a_loop(self):
        size = len(made_up(b"ab", 2, 1, t259=1))
        bad = made_up(b"ab", 2, 1, t259=9999, following=size + 8)
        write("a.tif", bad + bytes(8) + made_up(b"ab", 2, 1, t259=1)[8:])
        result = self.go("a.tif --loop --frames 6 -o null", code=1)
        self.assert_counts(result, frames_out=3, failed=3)

    def test_standard_input(self):
        save_stack("a.tif", FRAMES)
        os.mkdir("spool")
        environment = os.environ | {"TMPDIR": "spool"}
        self.assert_frames("-", FRAMES, data=read("a.tif"), env=environment)
        os.rmdir("spool")
        self.refuse(1, "- -o null", "TMPDIR", data=read("a.tif"), env=environment)
        with open("a.tif", "rb") as file:
            self.go("- --frames 2 -o out/", stdin=file, env=environment)
        self.assertEqual(names("out"), ["000001.tif", "000002.tif"])

    def test_parts_of_stacks(self):
        save_stack("a.tif", FRAMES[:4])
        save_stack("b.tif", FRAMES[4:])
        self.assert_frames(". --frames 5", FRAMES[:5])
        self.assert_frames(". --loop --frames 8", [*FRAMES, *FRAMES[:2]])
        self.assert_frames(". --shard 2/2", FRAMES[3:])
        for shard in (2, 1):
            self.go(f"a.tif b.tif --shard {shard}/2 -o out/")
        self.assertEqual(names("out"), numbered("a", 4) + numbered("b", 2))

    def test_several_inputs(self):
        save_stack("all.tif", FRAMES)
        save_stack("even.tif", FRAMES[::2])
        save_stack("odd.tif", FRAMES[1::2])
        self.go("-e fuse --group 2 all.tif -o grouped.tif")
        self.go("-e fuse even.tif --with odd.tif -o paired.tif")
        self.assertEqual(len(pages("paired.tif")), 3)
        self.assert_pages("grouped.tif", pages("paired.tif"))

    def test_memory_is_flat(self):
        def peak_kb(count):
            frames = random(count, 16, 16, kind="u2")
            save_stack("a.tif", frames)
            process = self.start(f"-q -y {NEUTRAL} a.tif -o b.tif")
            peak = 0
            while process.poll() is None:
                with contextlib.suppress(OSError, TypeError):
                    status = Path(f"/proc/{process.pid}/status").read_text()
                    peak = int(re.search(r"VmHWM:\s*(\d+)", status)[1])
                time.sleep(0.002)
            self.assert_counts(self.finish(process), frames_out=count)
            self.assertEqual(read("b.tif")[-512:], frames[-1].tobytes())
            return peak

        short = peak_kb(1000)
        if not SANITIZED:  # a sanitizer holds freed memory back
            self.assertLess(peak_kb(10000) - short, 768)


class Writing(PictureCase):
    def setUp(self):
        super().setUp()
        save_stack("s.TIFF", FRAMES)

    def test_names(self):
        save_stack("one.tif", FRAMES[0])
        write("a.jpg", JPEG)
        self.go(f"{NEUTRAL} s.TIFF one.tif a.jpg -o out/")
        self.assertEqual(names("out"), ["a.jpg.png", "one.tif", *numbered("s", 6, "TIFF")])
        self.assert_pages("out/s_000004.TIFF", FRAMES[3:4])
        self.go("s.TIFF one.tif --container png -o png/")
        self.assertEqual(names("png"), ["one.tif.png", *numbered("s", 6, "png")])
        self.go("a.jpg --container tiff -o tiff/")
        self.assertEqual(names("tiff"), ["a.jpg.tif"])
        self.go(f"{NEUTRAL} one.tif s.TIFF -o pattern/o_%06d.tif")
        self.assertEqual(names("pattern"), numbered("o", 7))
        self.assert_pages("pattern/o_000007.tif", FRAMES[5:])

    def test_refusals_come_before_any_work(self):
        write("out/s_000005.TIFF", b"mine")
        self.refuse(1, "s.TIFF -o out/", "s_000005.TIFF exists")
        self.assertEqual(names("out"), ["s_000005.TIFF"])
        self.refuse(2, "s.TIFF -y -o s.TIFF", "also an input")
        self.refuse(2, "s.TIFF -o a.png", "takes one image")
        self.refuse(2, "s.TIFF --container tiff -o -", "stdout cannot take TIFF")
        self.refuse(2, "s.TIFF --container png -o %d.tif", "contradicts")

    def test_container_still_decides_under_any_name(self):
        self.go(f"{NEUTRAL} s.TIFF --container raw -o raw.tif")
        self.assertEqual(read("raw.tif"), FRAMES.tobytes())
        self.assert_frames("raw.tif --size 16x12 --format gray16", FRAMES)

    def test_a_file_that_cannot_grow_keeps_its_pages(self):
        def limit():
            resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))

        frames = random(6, 100, 140, kind="u2")
        save_stack("a.tif", frames)
        result = self.go(f"{NEUTRAL} a.tif -o b.tif", code=1, preexec_fn=limit)
        self.assert_counts(result, frames_out=3)
        self.assert_frames("b.kept.tif", frames[:3])

    def interrupt(self):
        words = f"{NEUTRAL} - --size 16x12 --format gray16 --metrics m.prom -o b.tif"
        process = self.start(words, stdin=subprocess.PIPE)
        process.stdin.write(FRAMES.tobytes())
        process.stdin.flush()
        wait_until(lambda: metric("frames_out_total") == len(FRAMES))
        return process

    def test_a_signal_ends_the_file(self):
        process = self.interrupt()
        process.send_signal(signal.SIGINT)
        process.wait()
        self.finish(process)
        self.assert_pages("b.tif", FRAMES)

    def test_a_kill_leaves_a_valid_one(self):
        process = self.interrupt()
        process.kill()
        process.wait()
        self.assert_pages(next(Path().glob(".pipe-run-*.part")), FRAMES)


class Folders(PictureCase):
    def test_content_decides(self):
        save_stack("../s.tif", FRAMES)
        write("in/1.TIFF", PNG)
        write("in/2.tif", JPEG)
        write("in/3.Jpeg", read("../s.tif"))
        write("in/notes.txt", b"")
        self.assert_frames("in", [opened(PNG), opened(JPEG), *FRAMES])
        self.assert_frames("in/%d.tif", [opened(JPEG)])
        for name in ("s.png", "s", "s.raw", "s.y4m"):
            shutil.copy("../s.tif", name)
            self.assert_frames(name, FRAMES)
        self.assertIn("name it .tif", self.go("s.png s.png -o null", code=1).err)

    def test_kinds_mix(self):
        self.assertEqual(self.assert_frames("in", mixed_folder()).err, "")

    def test_strays_are_left_out_of_a_stream(self):
        strays = folder_with_strays()
        save_stack("in/deep.tif", FRAMES[0])
        write("in/cut.jpg", jpeg(GREY[0])[:-9])
        os.mkfifo("in/pipe.jpg")
        result = self.go(f"{NEUTRAL} in -o out.raw")
        self.assertEqual(left_out(result), sorted([*strays, "deep.tif", "cut.jpg", "pipe.jpg"]))
        self.assert_counts(result, frames_in=4, failed=0)
        self.assertEqual(read("out.raw"), b"".join(map(bytes, GREY)))

    def test_strays_shift_no_group(self):
        strays = folder_with_strays()
        self.assertEqual(left_out(self.go("-e fuse --group 2 in -o all.tif")), strays)
        self.go("-e fuse --group 2 in/f?.* -o chosen.tif")
        self.assert_pages("all.tif", pages("chosen.tif"))

    def test_only_what_would_fail_is_left_out(self):
        save_png("in/a.png", FRAMES[0])
        write("in/b.jpg", JPEG)
        write("in/c.tif", b"")
        self.assertEqual(left_out(self.assert_frames("in", [FRAMES[0], opened(JPEG)])), ["c.tif"])
        for words in ("--bits 12 -o null", "-o one.png", "-o a.y4m"):
            self.assertEqual(left_out(self.go(f"in {words}")), ["b.jpg", "c.tif"])
        self.assertEqual(left_out(self.go("in/* -o null", code=1)), [])
        os.remove("in/a.png")
        self.assertEqual(left_out(self.go("in -o null", code=1)), [])


class Watching(PictureCase):
    def watch(self, words):
        os.makedirs("in", exist_ok=True)
        Path("m.prom").unlink(missing_ok=True)
        process = self.start(f"{NEUTRAL} --watch --metrics m.prom in {words}")
        wait_until(lambda: metric("running"))
        return process

    def stop_at(self, process, path):
        wait_until(lambda: os.path.exists(path))
        process.terminate()
        return self.finish(process)

    def test_files_that_are_being_written(self):
        save_stack("s.tif", FRAMES)
        write("in/cut.tif", read("s.tif")[:-200])
        write("in/cut.jpg", JPEG[:-9])
        for count in (2, 6):
            self.go(f"{NEUTRAL} s.tif --frames {count} -o {count}.tif")
        with open("in/open.tif", "wb", buffering=0) as growing:
            growing.write(read("2.tif"))
            process = self.watch("-o out/")
            write("in/z.jpg", JPEG)
            wait_until(lambda: os.path.exists("out/z.jpg.png"))
            self.assertEqual(names("out"), ["z.jpg.png"])
            os.pwrite(growing.fileno(), read("6.tif"), 0)
        write("in/cut.tif", read("s.tif"))
        write("in/cut.jpg", JPEG)
        wait_until(lambda: len([name for name in names("out") if name[0] != "."]) == 14)
        self.assert_counts(self.stop_at(process, "out/open_000006.tif"), frames_in=14)

    def test_a_restart_goes_on_within_a_stack(self):
        os.mkdir("in")
        save_stack("in/a.tif", FRAMES[0])
        save_stack("in/s.tif", FRAMES[1:])
        for output, last in (("named/", "named/s_000005.tif"), ("o/%d.tif", "o/6.tif")):
            self.go(f"{NEUTRAL} --watch in --frames 3 -o {output}")
            self.assert_counts(self.stop_at(self.watch(f"-o {output}"), last), frames_in=3)
            self.assert_frames(os.path.dirname(last), FRAMES)

    def test_kinds_mix(self):
        frames = mixed_folder()
        process = self.watch("--frames 8 -o out.tif")
        wait_until(lambda: metric("frames_out_total") == len(frames))
        write("in/b.JPEG", JPEG)
        save_png("in/c.png", GREY[3])
        self.assert_counts(self.finish(process), frames_out=8, failed=0)
        self.assert_pages("out.tif", [*frames, opened(JPEG), GREY[3]])

    def test_strays_are_left_out(self):
        strays = folder_with_strays()
        process = self.watch("--frames 5 -o out.raw")
        wait_until(lambda: metric("frames_out_total") == len(GREY))
        write("in/late.jpg", JPEG)
        save_png("in/z.png", GREY[0])
        result = self.finish(process)
        self.assertEqual(left_out(result), [*strays, "late.jpg"])
        self.assert_counts(result, frames_in=5, failed=0)
        self.assertEqual(read("out.raw"), b"".join(map(bytes, [*GREY, GREY[0]])))

    def test_strays_in_a_folder_that_starts_empty(self):
        process = self.watch("--frames 2 -o out.tif")
        for name, data in (("a.png", PNG), ("b.jpg", b"no picture at all"), ("c.jpg", JPEG)):
            write(f"in/{name}", data)
        self.assertEqual(left_out(self.finish(process)), ["b.jpg"])
        self.assert_pages("out.tif", [opened(PNG), opened(JPEG)])
