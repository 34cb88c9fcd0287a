"""On a disk that really fills up, the whole frames stay, and nothing else."""

import json
import struct
import subprocess
import unittest
from pathlib import Path

from harness import NEUTRAL, PATIENCE_S, Case, command, names, read, write
from pictures import decode, encode, noise

PICTURES = [noise(100, 100, channels=1, seed=seed) for seed in range(40)]
# The disk exists only for this shell, so what is left on it is copied out.
IN_NAMESPACE = ["unshare", "--map-root-user", "--mount", "sh", "-c"]
SCRIPT = 'mount -t tmpfs -o "$0" none disk || exit; "$@"; code=$?; cp -r disk left; exit $code'


def can_mount():
    return subprocess.run([*IN_NAMESPACE, "mount -t tmpfs none /tmp"]).returncode == 0


@unittest.skipUnless(can_mount(), "no tmpfs can be mounted in a namespace here")
class FullDisk(Case):
    def fill(self, output, room="size=256k"):
        """Returns the number of frames that are said to be written."""
        Path("disk").mkdir()
        for number, picture in enumerate(PICTURES):
            write(f"in/{number}.png", encode(picture))
        words = command(f"{NEUTRAL} --threads 4 --report r.json in -o disk/{output}")
        run = subprocess.run(
            [*IN_NAMESPACE, SCRIPT, room, *words],
            capture_output=True,
            text=True,
            timeout=PATIENCE_S,
        )
        self.assertEqual(run.returncode, 1, run.stderr)
        self.assertEqual(run.stderr.count("No space left on device"), 1, run.stderr)
        report = json.loads(read("r.json"))
        self.assertEqual(report["frames_in"], report["frames_out"] + report["failed"])
        self.assertGreater(report["frames_out"], 0)
        return report["frames_out"]

    def assert_stream(self, name, count, frames):
        self.assertEqual((names("left"), count), ([name], 26))
        self.assertEqual(frames, [bytes(picture.samples) for picture in PICTURES[:count]])

    def assert_files(self, count):
        self.assertEqual(len(names("left")), count)
        for path in Path("left").iterdir():
            self.assertEqual(decode(read(path)), PICTURES[int(path.stem)])

    def test_raw(self):
        count, data = self.fill("x.raw"), read("left/x.kept.raw")
        frames = [data[i : i + 10_000] for i in range(0, len(data), 10_000)]
        self.assert_stream("x.kept.raw", count, frames)

    def test_y4m(self):
        count = self.fill("x.y4m")
        self.assert_stream("x.kept.y4m", count, read("left/x.kept.y4m").split(b"FRAME\n")[1:])

    def test_tiff(self):
        count, data = self.fill("x.tif"), read("left/x.kept.tif")
        offset, frames = int.from_bytes(data[4:8], "little"), []
        while offset:
            end = offset + 2 + 12 * data[offset]
            fields = dict(struct.iter_unpack("<H6xI", data[offset + 2 : end]))
            frames.append(data[fields[273] :][: fields[279]])
            offset = int.from_bytes(data[end : end + 4], "little")
        self.assertEqual(names("left"), ["x.kept.tif"])
        self.assertEqual(frames, [bytes(picture.samples) for picture in PICTURES[:count]])

    def test_a_folder(self):
        self.assert_files(self.fill(""))

    def test_a_folder_without_inodes(self):
        count = self.fill("", "nr_inodes=9")
        self.assertEqual(count, 8)  # none was written and then deleted
        self.assert_files(count)
