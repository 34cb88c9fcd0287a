"""Keywords, parameters, calibration and the catalogue."""

import os
import pickle
import subprocess
from fractions import Fraction

import numpy as np
import pyrapipe
from harness import PIPE_RUN, write
from pyrapipe._config import rate_fields

from samples import HEIGHT, WIDTH, PixelCase, frame, from_pipe_run


def on_cpu(effects="detail", **config):
    return pyrapipe.Engine(effects, backend="cpu", **config)


class Keywords(PixelCase):
    def test_each_means_what_its_flag_does(self):
        for config, flags in (
            ({"bits": 12, "output_format": "GRAY"}, "--bits 12 --output-format gray"),
            ({"bits": 12, "output_bits": 10}, "--bits 12 --output-bits 10"),
            ({"levels": 3, "filter": "binomial3"}, "--levels 3 --filter binomial3"),
            ({"black_level": 64.5}, "--black-level 64.5"),
            ({"bayer": "GRBG", "white_balance": (2, 1.5)}, "--bayer grbg --white-balance 2,1.5"),
            *(({"bayer": name}, f"--bayer {name}") for name in ("rggb", "bggr", "gbrg")),
            *(
                (
                    {"bayer": "rggb", "output_format": "nv12", "range": span, "matrix": matrix},
                    f"--bayer rggb --output-format nv12 --range {span} --matrix {matrix}",
                )
                for span, matrix in (("full", "bt601"), ("limited", "bt709"), ("full", "bt2020"))
            ),
        ):
            with self.subTest(flags):
                given = frame(white=4095 if "bits" in config else None)
                expected = from_pipe_run([given], "--format gray16 " + flags)
                self.assertEqual(pyrapipe.process(given, **config).tobytes(), expected)

    def test_rates_are_exact(self):
        for rate in 30000 / 1001, "30000/1001", Fraction(30000, 1001):
            self.assertEqual(rate_fields(rate), {"rate_num": 30000, "rate_den": 1001})

    def test_mistakes_are_named(self):
        for effects, config, kind, text in (
            ("detial", {}, ValueError, "detial"),
            ("detail:gian=2", {}, ValueError, "gian"),
            ("detail:gain=-5", {}, ValueError, "gain"),
            ("detail\0 nothing", {}, ValueError, "null character"),
            ("", {}, ValueError, "no effect"),
            ("detail", {"width": 70.0}, TypeError, "width takes an integer"),
            ("detail", {"rate": 1e12}, ValueError, "rate is"),
            ("fuse", {}, ValueError, "input"),
            ("detail", {"output_fromat": "gray"}, TypeError, "did you mean 'output_format'"),
            ("detail", {"output_format": "grey9"}, ValueError, "grey9"),
            ("detail", {"backend": "opencl"}, ValueError, "auto, cuda, cpu"),
            ("detail", {"bits": 17}, ValueError, "bits"),
            ("detail", {"bits": 1 << 40}, ValueError, "bits"),
            ("detail", {"bits": "12"}, TypeError, "bits"),
            ("detail", {"rate": -1}, ValueError, "rate"),
            ("detail", {"rate": float("nan")}, ValueError, "rate"),
            ("detail", {"plugins": "nowhere.so"}, ValueError, "nowhere.so"),
            ("detail", {"dark": np.zeros((3, 3))}, ValueError, "3x3"),
        ):
            with self.subTest(effects=effects, **config), self.assertRaisesRegex(kind, text):
                pyrapipe.process(frame(), effects, **config)

    def test_a_wrong_effect_is_refused_before_any_frame(self):
        self.assertRaises(ValueError, pyrapipe.Engine, "detial")

    def test_a_sheet_of_levels_goes_back(self):
        sheet = pyrapipe.process(frame(), "laplacian")
        back = pyrapipe.process(sheet, "collapse", width=WIDTH, height=HEIGHT, format="gray16")
        self.assertGreater(sheet.size, back.size)
        np.testing.assert_allclose(back, frame(), atol=1)


class Parameters(PixelCase):
    def test_before_and_after_the_start(self):
        with on_cpu("detail:limit=0.1") as engine:
            for gain, text in (3, "3"), (0.5, "0.5"), ([4, 1], "4,1"), (np.float32(2), "2"):
                engine.set(gain=gain)
                expected = pyrapipe.process(frame(), f"detail:limit=0.1:gain={text}")
                self.assert_same(engine.process(frame()), expected)

    def test_steps_by_name_and_index(self):
        with on_cpu("detail tonemap detail") as engine:
            engine.prepare(frame())
            engine.set(2, gain=4)
            engine.set("tonemap", detail=2)
            expected = pyrapipe.process(frame(), "detail tonemap:detail=2 detail:gain=4")
            self.assert_same(engine.process(frame()), expected)
            for step in None, "detail", 3:
                self.assertRaisesRegex(ValueError, "one step", engine.set, step, gain=1)

    def test_all_or_none(self):
        with on_cpu() as engine:
            for _ in "before the start", "after it":
                self.assertRaisesRegex(ValueError, "limit", engine.set, gain=5, limit=-1)
                self.assert_same(engine.process(frame()), pyrapipe.process(frame()))

    def test_readings(self):
        noisy = np.random.default_rng(1).normal(7000, 40, (128, 128)).astype(np.uint16)
        with on_cpu("clean") as engine:
            self.assertEqual(engine.readings(), {})
            engine.process(noisy)
        self.assertAlmostEqual(engine.readings(codes=True)["noise"], 40, delta=6)
        self.assertAlmostEqual(engine.readings("clean")["noise"] * 65535, 40, delta=6)


class Calibration(PixelCase):
    def setUp(self):
        super().setUp()
        self.maps = {
            "dark": frame(1, np.float64, white=2000),
            "flat": frame(2, np.uint16),
            "defects": frame(3) % 97 == 0,
        }

    def test_it_is_pipe_runs(self):
        flags = "--format gray16"
        for name, array in self.maps.items():
            words = (
                f"-q --size {WIDTH}x{HEIGHT} --format grayf32 -e detail:gain=1 raw -o {name}.tif"
            )
            write("raw", array.astype(np.float32).tobytes())
            self.go(words)
            flags += f" --{name} {name}.tif"
        result = pyrapipe.process(frame(), **self.maps)
        self.assertEqual(result.tobytes(), from_pipe_run([frame()], flags))
        self.assertFalse(np.array_equal(result, pyrapipe.process(frame())))

    def test_while_running_and_through_a_pickle(self):
        with on_cpu(calibrates=True) as engine:
            self.assert_same(engine.process(frame()), pyrapipe.process(frame()))
            engine.calibrate(**self.maps)
            engine.set(gain=3)
            expected = pyrapipe.process(frame(), "detail:gain=3", **self.maps)
            self.assert_same(engine.process(frame()), expected)
            with pickle.loads(pickle.dumps(engine)) as copy:
                self.assert_same(copy.process(frame()), expected)


class Catalogue(PixelCase):
    def test_it_agrees_with_pipe_run(self):
        listed = subprocess.check_output([PIPE_RUN, "--list-effects"], text=True)
        effects = pyrapipe.effects()
        self.assertLessEqual({"clean", "display", "detail", "fuse"}, effects.keys())
        for effect in effects.values():
            for word in effect.name, *effect.parameters, *effect.readings:
                self.assertIn(word, listed)
        self.assertTrue(effects["detail"].parameters["gain"].is_list)
        self.assertGreater(effects["clean"].history_frames, 0)
        self.assertIn(pyrapipe.__version__, subprocess.getoutput([PIPE_RUN + " --version"]))

    def test_a_plugin(self):
        plugin = os.environ["PLUGIN"]
        self.assertEqual(pyrapipe.effects(plugin).keys() - pyrapipe.effects().keys(), {"flatten"})
        expected = from_pipe_run([frame()], f"--format gray16 --plugin {plugin} -e flatten")
        self.assertEqual(pyrapipe.process(frame(), "flatten", plugins=plugin).tobytes(), expected)
