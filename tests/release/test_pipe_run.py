"""pipe-run's options, exit codes, files, report and metrics. The release says what is right."""

import json
import re
import shutil

import facts
import rendering
from builds import call, release, today

# Values to try, by the word that stands for them in --help. Those that the release takes count.
VALUES = {
    "N": "0 1 2 8 9 16 100 256 1024 2147483647 4294967296",
    "MS": "0 0.5 1 500 60000 1e3",
    "TIME": "1 0.5s 90s 15m 24h 7d 1h30m 100ms",
    "RATE": "1 15 0.5 29.97 30000/1001 1000",
    "WxH": "1x1 640x480 640X480 32768x32768",
    "K/N": "1/1 2/16",
    "BYTES[,BYTES]...": "64 -64 64,32,32",
    "NAME[:key=value]...": "detail detail:gain=1,2:limit=inf",
    "KIND@FRAME|KIND@every:N": "kill@1 hang@every:9 corrupt@2 trap@1 illegal-address@1",
}
ANY_VALUES = "x - ./-x"

# Each runs in a folder that has in/, mask.png, clip.y4m, clip.raw and bad.png. A raw output is
# named after its format.
COMMANDS = """
in/ -o out/
in/f_0001.png -o one.png --png-level 9
in/f_%04d.png -e denoise -e detail:gain=2.5 --fps 200 -o out/o_%04d.png
in/*.png --container png -o all.png --levels 3 --filter binomial3
in/ --shard 2/2 -o out/
in/ --loop --frames 8 -o out/%d.png
in/ -e fuse --group 3 -o out/
in/ -e blend --with in/f_0006.png --with mask.png -o out/
in/ --output-format yuv420p --range full --matrix bt601 -o out.y4m
in/f_0001.png -e laplacian -o grayf32.raw
in/ --watch --frames 6 -o out/
in/ bad.png -o out/
in/ --max-pixels 100 -o null
in/ -o in/
in/ -y -o in/
in/f_0001.png -o mask.png
in/f_0001.png -y -o mask.png
clip.y4m -e denoise -o out.y4m
clip.y4m --output-format rgb24 --range limited --matrix bt709 -o out/
clip.y4m --container raw -o yuv420p.raw --threads 2 --queue 2 -q
clip.raw --size 48x32 --format gray16 -o gray16.raw -v
clip.raw --size 40x32 --format gray16 --stride -96 --output-bits 12 -o gray16.raw
clip.raw --size 24x32 --format rgba -e tonemap -o rgba.raw
clip.raw --size 48x31 --format gray16 -o gray16.raw
clip.raw -o null
test:48x32:gray12 --frames 3 --bits 12 -o out.y4m
test:48x32 --frames 3 --plugin {plugins} -e flatten --isolation process -o gray16.raw
test:48x32 --frames 6 --verify 1 --inject corrupt@2 -o gray16.raw
test:48x32 --frames 6 --isolation process --no-standby --restarts 5 --inject kill@2 -o gray16.raw
test:48x32 --frames 4 --fps 100 --deadline 60000 --overrun block --underrun skip -o null
test:48x32 --frames 1 --backend cuda -o null
test:48x32 --frames 1 -e nonsense -o null
test:48x32 --frames 1 -e detail:gain=-1 -o null
test:48x32 --frames 1 --nonsense -o null
test:48x32 --frames 1
missing.png -o null
"""
SETTLED_KEYS = (
    *("frames_in", "frames_out", "dropped", "failed", "backend", "frames_by_backend", "target_fps"),
    *("ended_by", "exit_code", "effects", "inputs", "output", "width", "height", "format"),
)

# Between them, every list of the report has an entry. The first is long enough to be judged.
REPORTED = (
    "test:48x32 --fps 50 --frames 150 --isolation process --inject kill@3 --verify 2 -o null",
    "in/ bad.png -o null",
)


def help_options(build):
    """{spelling: the word for its value}, of long and short options."""
    text = build.run(build.pipe_run, "--help").stdout
    rows = re.findall(r"^  (?:(-\w), )?(--[\w-]+)(?: (\S+))?(?:  |$)", text, re.M)
    return {name: value for *names, value in rows for name in names if name}


def values_for(option, word):
    if word in VALUES:
        return VALUES[word].split()
    if option.endswith("format"):
        names = [*rendering.released_formats()]
        return [*names, "GRAY16LE"] if option == "--format" else names[:2]
    return word.split("|") if "|" in word else ANY_VALUES.split()


def json_types(value, path="report"):
    """A whole number and a fraction differ, as they do to a typed reader."""
    yield path, type(value).__name__
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from json_types(inner, f"{path}.{key}")
    elif isinstance(value, list):
        for inner in value:
            yield from json_types(inner, f"{path}[]")


def metric_facts(text):
    """A new label would make another series of an old one, so the set of labels is a fact too."""
    found = {
        f"type of {name}": kind for name, kind in re.findall(r"^# TYPE (\S+) (\S+)", text, re.M)
    }
    for name, labels in re.findall(r"^(\w+)(?:\{(.*)\})? \S+$", text, re.M):
        pairs = dict(re.findall(r'(\w+)="((?:[^"\\]|\\.)*)"', labels))
        found[f"labels of {name}"] = sorted(pairs)
        found |= {f"{name} {key}={pairs[key]}": "there" for key in pairs if key != "version"}
    return found


class PipeRun(facts.Case):
    def setUp(self):
        self.inputs = self.folder()
        for words in (
            "test:48x32:rgb24 --output-format rgba --frames 6 -o in/f_%04d.png",  # opaque
            "test:48x32:gray --frames 1 -o mask.png",
            "test:48x32:yuv420p --frames 4 -o clip.y4m",
            "test:48x32:gray16 --frames 3 -o clip.raw",
        ):
            call(release.pipe_run, *words.split(), cwd=self.inputs)
        (self.inputs / "bad.png").write_text("not a picture")

    def run_in_copy(self, program, library, words):
        folder = self.folder() / "work"
        shutil.copytree(self.inputs, folder)
        words = [word.format(plugins=release.sample_plugins) for word in words.split()]
        reports = ["--report", "../report.json", "--metrics", "../camera.prom"]
        done = library.run(program.pipe_run, *reports, *words, cwd=folder, check=False)
        return done.returncode, folder

    def test_options(self):
        options = help_options(release)
        self.assertIn("--output", options)
        self.assertEqual(options.keys() - help_options(today).keys(), set(), "gone from --help")
        breaks = []
        for option, word in options.items():
            tries = [[option, value] for value in values_for(option, word)] if word else [[option]]
            taken = [
                words
                for words in tries
                if call(release.pipe_run, *words, "--version", check=False).returncode == 0
            ]
            self.assertTrue(taken, f"VALUES has nothing that the release takes for {option} {word}")
            starts = (option[:end] for end in range(3, len(option)))
            taken += [
                [start, *taken[0][1:]]
                for start in starts
                if sum(other.startswith(start) for other in options) == 1
            ]
            for words in taken:
                done = call(today.pipe_run, *words, "--version", check=False)
                if done.returncode != 0:
                    breaks.append(f"{' '.join(words)}: {done.stderr.strip()}")
        self.assert_none(breaks)

    def pixels(self, path):
        """The samples of a file, and their format. The release is the one that decodes."""
        if path.suffix == ".raw":
            return path.read_bytes(), path.stem
        raw = self.folder() / "decoded.raw"
        done = call(release.pipe_run, "-e", "detail:gain=1", path, "-o", raw, "--report", "-")
        return raw.read_bytes(), json.loads(done.stdout)["format"]

    def outcome(self, program, library, words):
        """The facts of a run, and the files that it wrote or changed."""
        code, folder = self.run_in_copy(program, library, words)
        files = {}
        for path in folder.rglob("*.*"):
            name = path.relative_to(folder)
            before = self.inputs / name
            if not before.exists() or before.read_bytes() != path.read_bytes():
                files[str(name)] = path
        found = {"exit code": code, "files": sorted(files)}
        for name, path in files.items():
            if path.suffix == ".y4m":
                found[f"header of {name}"] = path.read_bytes().partition(b"\n")[0]
        if (folder.parent / "report.json").exists():
            report = json.loads((folder.parent / "report.json").read_text())
            found |= {f"report.{key}": report[key] for key in SETTLED_KEYS if key in report}
        return found, files

    def changed_files(self, old_files, new_files):
        for name in sorted(old_files.keys() & new_files.keys()):
            if old_files[name].read_bytes() == new_files[name].read_bytes():
                continue
            (old, old_format), (new, new_format) = map(
                self.pixels, (old_files[name], new_files[name])
            )
            if old_format != new_format:
                yield f"{name}: was {old_format}, is {new_format}"
            elif found := rendering.difference(old, new, old_format):
                yield f"{name}: {found}"

    def test_commands(self):
        """Today's pipe-run, and the release's on today's library."""
        breaks, codes = [], set()
        for words in COMMANDS.strip().splitlines():
            expected, old_files = self.outcome(release, release, words)
            codes.add(expected["exit code"])
            for whose, program in (("today's", today), ("the release's", release)):
                actual, new_files = self.outcome(program, today, words)
                found = [*facts.broken(expected, actual), *self.changed_files(old_files, new_files)]
                breaks += [f"{whose} pipe-run {words}: {text}" for text in found]
        self.assert_none(breaks)
        stated = call(release.pipe_run, "--help").stdout.partition("Exit status:")[2]
        self.assertEqual(codes, {*map(int, re.findall(r"(?:^|;)\s+(\d+) ", stated))})

    def reported(self, build):
        """The types of the report's values, and the facts of the metrics."""
        types, metrics = {}, {}
        for words in REPORTED:
            folder = self.run_in_copy(build, build, words)[1].parent
            for path, kind in json_types(json.loads((folder / "report.json").read_text())):
                types.setdefault(path, set()).add(kind)
            metrics |= metric_facts((folder / "camera.prom").read_text())
        # Which samples lack a value depends on timing.
        typed = {f"type of {path}": kinds - {"NoneType"} for path, kinds in types.items()}
        keys = dict.fromkeys(types, "there")
        return keys | {name: kinds for name, kinds in typed.items() if kinds} | metrics

    def test_report_and_metrics(self):
        self.assert_kept(self.reported(release), self.reported(today))
