"""test_follow.py OPTION...: follow.py, with these options, finds each kind of mistake in a page."""

import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

FOLLOW = [sys.executable, "-B", Path(__file__).with_name("follow.py"), *sys.argv[1:]]


def block(language, *lines):
    return "\n".join([f"```{language}", *lines, "```\n"])


def follow(pages):
    with tempfile.TemporaryDirectory() as folder:
        for name, text in pages.items():
            Path(folder, name).write_text(text)
        return subprocess.run([*FOLLOW, *pages], cwd=folder, text=True, stdout=subprocess.PIPE)


class Follow(unittest.TestCase):
    def test_each_mistake_is_found_at_its_line(self):
        wrong = "pipe-run -e no-such-effect photo.png -o x.png"
        mistakes = {
            "command.md": (block("sh", "true", wrong, "true"), "3: exit code 2"),
            "pipe.md": (block("sh", f"{wrong} |", "cat"), "2: exit code 2"),
            "list.md": (block("sh", f"{wrong} && true", "true"), "2: exit code 2"),
            "loop.md": (block("sh", "for x in false true; do", "$x", "done"), "2: exit code 1"),
            "exit.md": (block("sh", "exit", "true"), "2: exit code 0"),
            "quote.md": (block("sh", "echo 'a"), "2: exit code 2"),
            "indented.md": ("- a\n  ```sh\n  false\n  ```\n", "3: exit code 1"),
            "late_mark.md": (block("sh", "false", "# Not run by the tests: x"), "2: exit code 1"),
            "reason.md": (block("sh", "# Not run by the tests:", "true"), "2: write"),
            "runner.md": (block("sh", "# Run by tests/nothing", "true"), "2: there is no"),
            "bare.md": (block("", "true"), "1: give this block a language"),
            "bash.md": (block("bash", "true"), "1: give this block a language"),
            "open.md": ("```sh\ntrue\n", "1: this block has no end"),
            "compile.md": (block("c", "int main(void) { return x; }"), "2: exit code 1"),
            "program.md": (block("c", "int main(void) { return 5; }"), "2: exit code 5"),
            "file.md": ("\n[a\nb](nothing.md)\n", "3: nothing.md leads to no file"),
            "image.md": ('<img src="nothing.png">\n', "1: nothing.png leads to no file"),
            "anchor.md": ("[a](#a)\n" + block("text", "# a"), "1: #a leads to no heading"),
            "other.md": ("# A\n[a](file.md#a)\n", "2: file.md#a leads to no heading"),
            "man.1": (".EX\npipe\\-run \\-\\-no\\-such\\-option\n.EE\n", "2: exit code 2"),
        }
        result = follow({name: text for name, (text, _) in mistakes.items()})
        self.assertEqual(result.returncode, 1)
        for name, (_, finding) in mistakes.items():
            with self.subTest(name):
                self.assertIn(f"/{name}:{finding}", result.stdout)

    def test_a_page_is_one_shell_in_a_folder_of_its_own(self):
        page = (
            "# The `first`, part\n[a](#the-first-part) `[b](c)` [d](https://example.invalid)\n"
            + block("sh", "name=x.png", "pipe-run photo.png \\", "  -o $name", "cat <<E", ")", "E")
            + block("sh", "# Not run by the tests: it fails", "false")
            + block("sh", "# Run by tests/run.", "false")
            + block("sh", 'test -s "$name"')
        )
        result = follow({"one.md": page, "two.md": page})
        self.assertEqual(result.returncode, 0, result.stdout)
        self.assertIn("4 run, 2 marked as not run, 2 run by another test", result.stdout)


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1])
