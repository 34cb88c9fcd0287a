"""Other people's files, against readers that do not use libpng."""

from harness import DATA, NEUTRAL, Case, ffmpeg, names, needs, needs_data, read
from pictures import chunks, decode

COLOR_CHUNKS = (b"iCCP", b"sRGB", b"gAMA", b"cHRM", b"cICP")


def color_chunks(path):
    return [part for part in chunks(read(path)) if part[0] in COLOR_CHUNKS]


@needs_data
class Suite(Case):
    def test_pngsuite(self):
        self.go(f"{NEUTRAL} -o out/", DATA / "pngsuite")
        self.assertEqual(len(names("out")), 161)
        for name in names("out"):
            original = DATA / "pngsuite" / name
            self.assertTrue(decode(read(f"out/{name}")) == decode(read(original)), name)
            self.assertEqual(color_chunks(f"out/{name}"), color_chunks(original), name)

    @needs("ffmpeg")
    def test_photographs(self):
        result = self.go(f"-q {NEUTRAL} -o out/", DATA / "photos/*.png")
        self.assertEqual((result.err, len(names("out"))), ("", 4))
        for name in names("out"):
            original = DATA / "photos" / name
            seen = [ffmpeg("-i - -f rawvideo -", read(path)) for path in (original, f"out/{name}")]
            self.assertTrue(seen[0] == seen[1], name)
            self.assertEqual(color_chunks(f"out/{name}"), color_chunks(original), name)
