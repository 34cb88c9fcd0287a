"""The real ffmpeg on both sides."""

import re
import subprocess

from harness import NEUTRAL, PIPE_RUN, Case, command, ffmpeg, needs, read, write


def formats(container):
    lines = subprocess.check_output(command("--list-formats"), text=True).splitlines()[1:]
    return [line.split()[0] for line in lines if container in line.split()]


def generate(size, outputs):
    """One ffmpeg writes all the files, since starting it takes longer than anything else."""
    source = f"-f lavfi -i testsrc=size={size}:rate=30000/1001,noise=alls=20:allf=t"
    ffmpeg(source + "".join(f" -frames:v 3 -strict -1 {output}" for output in outputs))


def frames_of(files, words=""):
    inputs = "".join(f" {words} -i {name}" for name in files)
    ffmpeg(
        "-y"
        + inputs
        + "".join(
            f" -map {i} -fps_mode passthrough -f rawvideo {name}.seen"
            for i, name in enumerate(files)
        )
    )
    return [read(f"{name}.seen") for name in files]


@needs("ffmpeg")
class Ffmpeg(Case):
    def test_raw_formats(self):
        self.assertEqual(len(formats("raw")), 30)
        for size in ("66x34", "33x17"):
            generate(
                size, [f"-pix_fmt {name} -f rawvideo {size}{name}.raw" for name in formats("raw")]
            )
            for name in formats("raw"):
                with self.subTest(f"{size} {name}"):
                    data = read(f"{size}{name}.raw")
                    result = self.go(f"{NEUTRAL} - --size {size} --format {name} -o -", data=data)
                    self.assert_counts(result, frames_out=3)
                    if name == "grayf32":
                        pairs = zip(
                            memoryview(result.out).cast("f"),
                            memoryview(data).cast("f"),
                            strict=True,
                        )
                        self.assertLess(max(abs(a - b) for a, b in pairs), 1e-6)
                    else:
                        self.assertTrue(result.out == data)

    def test_y4m_formats(self):
        kinds = [*formats("y4m"), "yuvj420p", "gray9", "yuv420p14"]
        # ffmpeg 5.1 cuts a byte off each chroma row of deep frames of odd width.
        for size, chosen in (
            ("66x35", kinds),
            ("33x17", [k for k in kinds if not re.search(r"42.p\d", k)]),
        ):
            files = [f"{size}{name}.y4m" for name in chosen]
            generate(size, [f"-pix_fmt {name} {size}{name}.y4m" for name in chosen])
            for name in files:
                write(f"out{name}", self.go(f"{NEUTRAL} - -o -", data=read(name)).out)
                self.assertEqual(
                    read(f"out{name}"), re.sub(rb" XYSCSS=\w+", b"", read(name), count=1)
                )
            self.assertEqual(frames_of([f"out{name}" for name in files]), frames_of(files))

    def test_png_streams(self):
        kinds = ["gray", "gray16be", "ya8", "ya16be", "rgb24", "rgba", "rgb48be", "rgba64be"]
        generate("33x17", [f"-pix_fmt {name} -c:v png -f image2pipe {name}" for name in kinds])
        for name in kinds:
            write(f"out{name}", self.go(f"{NEUTRAL} - -o -", data=read(name)).out)
        self.assertEqual(
            frames_of([f"out{name}" for name in kinds], "-f png_pipe"),
            frames_of(kinds, "-f png_pipe"),
        )

    def test_repacking_for_a_container(self):
        pairs = [
            ("nv12", "yuv420p", "y4m"),
            ("p010", "yuv420p10", "y4m"),
            ("uyvy422", "yuv422p", "y4m"),
            ("bgra", "rgba", "png"),
        ]
        for given, stored, container in pairs:
            generate("34x18", [f"-pix_fmt {stored} -f rawvideo {stored}.raw"])
            data = ffmpeg(
                f"-f rawvideo -s 34x18 -pix_fmt {stored} -i {stored}.raw "
                f"-pix_fmt {given} -f rawvideo -"
            )
            out = self.go(
                f"{NEUTRAL} - --size 34x18 --format {given} --container {container} -o -", data=data
            ).out
            self.assertTrue(ffmpeg("-i - -f rawvideo -", out) == read(f"{stored}.raw"), given)

    def test_the_suggested_commands_work(self):
        generate("32x16", ["-pix_fmt yuv420p it's.mp4", "%d.bmp", "%d.ppm", "-f apng a.png"])
        for source, code in (("it's.mp4", 1), ("%d.bmp", 1), ("*.ppm", 1), ("a.png", 0)):
            advice = self.refuse(code, f"{source} -o null").err
            line = re.search(r"in: (ffmpeg .*)\| pipe-run - \.\.\.", advice)[1]
            said = subprocess.run(
                f"{line} -v error -nostdin | '{PIPE_RUN}' --backend cpu - -o null",
                shell=True,
                check=True,
                capture_output=True,
                text=True,
            )
            self.assertIn("3 frames", said.stderr)
