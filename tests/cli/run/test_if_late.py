"""No chain makes a deadline of a nanosecond, so each frame is late or the cheapest there is."""

from harness import Case, metric
from pictures import random_frames

FRAMES = b"".join(random_frames(3, 64 * 48))
DEADLINE = "--deadline 0.000001"


class IfLate(Case):
    def run_chain(self, words, reduced):
        chain = "- --size 64x48 --format gray -e denoise -e detail --metrics m.prom -o -"
        result = self.go(f"{chain} {words}", data=FRAMES)
        self.assert_counts(result, frames_out=3, reduced=reduced)
        self.assertEqual(metric("frames_reduced_total"), reduced)
        self.assertEqual(f", {reduced} reduced" in result.err, reduced > 0, result.err)
        return result

    def test_the_cheapest_frame_is_the_input(self):
        self.assertEqual(self.run_chain(f"--if-late reduce {DEADLINE}", 3).out, FRAMES)

    def test_otherwise_frames_are_exact_and_late(self):
        exact = self.run_chain("", 0).out
        self.assertNotEqual(exact, FRAMES)
        for words in ("", "--if-late exact", "--no-checkpoints --isolation process"):
            with self.subTest(words):
                result = self.run_chain(f"{DEADLINE} {words}", 0)
                self.assertEqual((result.out, result.report["late"]), (exact, 3))

    def test_a_frame_that_has_time_is_exact(self):
        result = self.run_chain("--if-late reduce --deadline 3600000", 0)
        self.assertEqual(result.out, self.run_chain("", 0).out)
