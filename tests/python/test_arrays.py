"""Any array that holds a frame gives pipe-run's pixels."""

import gc
import itertools
from unittest import mock

import numpy as np
import pyrapipe

from samples import HEIGHT, WIDTH, PixelCase, frame, frames, from_pipe_run

KINDS = {
    "gray": (np.uint8, ()),
    "gray16": (np.uint16, ()),
    "grayf32": (np.float32, ()),
    "ya8": (np.uint8, (2,)),
    "ya16": (np.uint16, (2,)),
    "rgb24": (np.uint8, (3,)),
    "rgb48": (np.uint16, (3,)),
    "rgba": (np.uint8, (4,)),
    "rgba64": (np.uint16, (4,)),
}


def of_kind(name):
    dtype, channels = KINDS[name]
    return frame(1, dtype, (HEIGHT, WIDTH, *channels))


def arrangements(array):
    """Writable arrays that are equal to it, and lie in memory in other ways."""

    def place(view):
        view[...] = array
        return view

    height, width, *channels = array.shape
    room = np.zeros((2 * height + 3, 2 * width + 3, *channels), array.dtype)
    yield "crop", place(room[2 : 2 + height, 3 : 3 + width])
    yield "every other row", place(room[: 2 * height : 2, :width])
    yield "every other column", place(room[:height, : 2 * width : 2])
    yield "upside down", place(room[:height, :width][::-1])
    yield "mirrored", place(room[:height, :width][:, ::-1])
    yield "last axis reversed", place(np.zeros_like(array)[..., ::-1])
    yield "by columns", np.asfortranarray(array)
    yield "swapped bytes", array.astype(array.dtype.newbyteorder())
    odd = np.zeros(height * (array[0].nbytes + 1) + 1, np.uint8)
    yield "odd address", place(np.ndarray(array.shape, array.dtype, odd, 1))
    strides = array[0].nbytes + 1, *array.strides[1:]
    yield "odd stride", place(np.ndarray(array.shape, array.dtype, odd, 0, strides))


class Pixels(PixelCase):
    def test_the_format_comes_from_the_array(self):
        for name in KINDS:
            with self.subTest(name):
                given = of_kind(name)
                result = pyrapipe.process(given, "detail:gain=3")
                self.assertEqual((result.shape, result.dtype), (given.shape, given.dtype))
                self.assertFalse(np.array_equal(result, given))
                expected = from_pipe_run([given], f"--format {name} -e detail:gain=3")
                self.assertEqual(result.tobytes(), expected)

    def test_named_formats(self):
        for name, dtype, shape, result_shape in (
            ("bgr24", np.uint8, (HEIGHT, WIDTH, 3), None),
            ("nv12", np.uint8, (HEIGHT * 3 // 2, WIDTH), None),
            ("p010", np.uint16, (HEIGHT * 3 // 2, WIDTH), None),
            ("yuv420p", np.uint8, (HEIGHT * 3 // 2, WIDTH), None),
            ("yuv444p", np.uint8, (HEIGHT * 3, WIDTH), None),
            ("yuyv422", np.uint8, (HEIGHT, WIDTH, 2), None),
            ("Mono12p", np.uint8, (HEIGHT, WIDTH * 3 // 2), (HEIGHT, WIDTH)),
            ("bayer_rggb8", np.uint8, (HEIGHT, WIDTH), (HEIGHT, WIDTH, 3)),
        ):
            with self.subTest(name):
                given = frame(2, dtype, shape)
                expected = from_pipe_run([given], f"--format {name} -e detail")
                result = pyrapipe.process(given, format=name)
                self.assertEqual(result.shape, result_shape or shape)
                self.assertEqual(result.tobytes(), expected)
                flat = pyrapipe.process(given.ravel(), format=name, width=WIDTH, height=HEIGHT)
                self.assertEqual(flat.tobytes(), expected)

    def test_flat_buffers(self):
        given, config = frame(dtype=np.uint8), {"format": "gray", "width": WIDTH, "height": HEIGHT}
        expected = pyrapipe.process(given)
        self.assert_same(pyrapipe.process(given.tobytes(), **config), expected)
        for flat in given.flatten(), np.repeat(given, 2)[::2]:
            self.assert_same(pyrapipe.process(flat, out=flat, **config), expected.ravel())

    def test_packed_rows_with_padding(self):
        padded = frame(3, np.uint8, (HEIGHT, 128))
        tight = padded[:, : WIDTH * 3 // 2].copy()
        self.assert_same(
            pyrapipe.process(padded, format="Mono12p", width=WIDTH),
            pyrapipe.process(tight, format="Mono12p"),
        )

    def test_odd_sizes_of_planes_are_flat(self):
        given = frame(4, np.uint8, (7 * 5 + 2 * 4 * 3,))
        result = pyrapipe.process(given, format="yuv420p", width=7, height=5)
        self.assertEqual(result.tobytes(), from_pipe_run([given], "--format yuv420p", (7, 5)))

    def test_the_main_job(self):
        given = frames(6)
        words = "--format gray16 -e clean -e display --output-format gray"
        with pyrapipe.Engine("clean display", output_format="gray", backend="cpu") as engine:
            results = [engine.process(one) for one in given]
        del engine
        gc.collect()
        self.assertEqual(np.stack(results).tobytes(), from_pipe_run(given, words))

    def test_a_single_channel_keeps_its_axis(self):
        self.assert_same(pyrapipe.process(frame()[..., None]), pyrapipe.process(frame())[..., None])

    def test_several_inputs(self):
        first, second = frames(2, dtype=np.uint8, shape=(HEIGHT, WIDTH, 3))
        results = [
            pyrapipe.process([first, second, np.full((HEIGHT, WIDTH), level, np.uint8)], "blend")
            for level in (0, 255)
        ]
        self.assertCountEqual(
            [one.tobytes() for one in results], [first.tobytes(), second.tobytes()]
        )


class Views(PixelCase):
    def test_any_view_goes_in(self):
        for name in KINDS:
            given = of_kind(name)
            with pyrapipe.Engine(backend="cpu") as engine:
                expected = engine.process(given)
                for how, view in arrangements(given):
                    with self.subTest(format=name, how=how):
                        view.flags.writeable = False
                        self.assert_same(pyrapipe.process(view), expected)
                        self.assert_same(engine.process(view), expected)
                        self.assert_same(*engine.stream([view]), expected)

    def test_any_view_takes_the_result(self):
        for name in KINDS:
            given = of_kind(name)
            expected = pyrapipe.process(given)
            for how, view in arrangements(given):
                with self.subTest(format=name, how=how):
                    self.assertIs(pyrapipe.process(view, out=view), view)
                    np.testing.assert_array_equal(view, expected)

    def test_the_result_may_overlap_the_frame(self):
        room = frame(shape=(HEIGHT + 9, WIDTH))
        expected = pyrapipe.process(room[:HEIGHT].copy())
        self.assert_same(pyrapipe.process(room[:HEIGHT], out=room[9:]), expected)

    def test_repeated_rows_and_thin_frames(self):
        wide = frame()
        repeated = np.broadcast_to(wide[0], wide.shape)
        for view in repeated, wide[:1], wide[:, :1], wide[:1].T, wide[:, 5, None], wide[:1, :1]:
            self.assert_same(pyrapipe.process(view), pyrapipe.process(view.copy()))

    def test_a_cropped_frame_of_planes(self):
        view = frame(dtype=np.uint8, shape=(HEIGHT * 3 // 2, 128))[:, :WIDTH]
        self.assert_same(*(pyrapipe.process(one, format="nv12") for one in (view, view.copy())))


class LikeTheLast(PixelCase):
    """Such frames take a shorter way, and may get the memory of a result that is gone."""

    def setUp(self):
        super().setUp()
        self.engine = self.enterContext(pyrapipe.Engine(backend="cpu"))

    def test_a_result_lasts_while_anything_refers_to_it(self):
        for keep in np.asarray, np.transpose, memoryview, np.from_dlpack:
            kept = [keep(self.engine.process(one)) for one in frames(6)]
            for result, one in zip(kept, frames(6), strict=True):
                self.assert_same(np.asarray(result), np.asarray(keep(pyrapipe.process(one))))

    def test_what_was_done_to_a_result_does_not_come_back(self):
        for name, value in ("shape", (WIDTH, HEIGHT)), ("dtype", np.int16), ("writeable", False):
            for _ in range(4):
                result = self.engine.process(frame())
                self.assert_same(result, pyrapipe.process(frame()))
                self.assertTrue(result.flags.writeable)
                setattr(result.flags if name == "writeable" else result, name, value)
                del result

    def test_python_looks_only_at_the_first(self):
        for shape, config in ((HEIGHT, WIDTH, 3), {}), ((69, WIDTH), {"format": "yuv420p"}):
            given = frames(4, dtype=np.uint8, shape=shape)
            expected = [pyrapipe.process(one, **config) for one in given]
            with pyrapipe.Engine(backend="cpu", **config) as engine:
                results = [engine.process(given[0])]
                with mock.patch("pyrapipe._engine.Frame", side_effect=AssertionError):
                    results += map(engine.process, given[1:3])
                    results.append(engine.process(given[3], out=given[3]))
            self.assert_same(results, expected)

    def test_frames_and_outs_in_any_order(self):
        expected, views = pyrapipe.process(frame()), len(list(arrangements(frame())))
        for first, second in np.random.default_rng(1).integers(0, 2 * views, (300, 2)):
            given, out = (
                next(itertools.islice(arrangements(one), index, None), (None, one))[1]
                for one, index in ((frame(), first), (frame(9), second))
            )
            result = self.engine.process(given, out=out if second % 3 else None)
            np.testing.assert_array_equal(result, expected)


class Refusals(PixelCase):
    def test_a_wrong_dtype(self):
        for dtype in np.float64, np.int16, np.int64, bool, np.complex64, object, "S2":
            with self.assertRaisesRegex(TypeError, "must be uint8, uint16, or float32"):
                pyrapipe.process(np.zeros((8, 8), dtype))
        self.assertRaisesRegex(TypeError, "is None", pyrapipe.process, None)
        with self.assertRaisesRegex(TypeError, "nv12 is uint8"):
            pyrapipe.process(frame(), format="nv12")

    def test_a_wrong_shape(self):
        for shape in (), (8,), (8, 8, 5), (3, 8, 8), (2, 8, 8, 3), (0, 8), (1, 40000):
            with self.subTest(shape), self.assertRaisesRegex(ValueError, "shape|side"):
                pyrapipe.process(np.zeros(shape, np.uint8))

    def test_a_later_frame_that_differs_costs_only_itself(self):
        with pyrapipe.Engine(backend="cpu") as engine:
            expected = engine.process(frame())
            with self.assertRaisesRegex(ValueError, f"{WIDTH}x{HEIGHT}"):
                engine.process(frame()[1:])
            with self.assertRaisesRegex(ValueError, "rgb48"):
                engine.process(of_kind("rgb48"))
            with self.assertRaisesRegex(TypeError, "uint8 and the engine is set for uint16"):
                engine.process(of_kind("gray"))
            self.assert_same(engine.process(frame()), expected)

    def test_a_wrong_out(self):
        fixed = frame()
        fixed.flags.writeable = False
        for out, kind, text in (
            (fixed, ValueError, "read-only"),
            (frame()[1:], ValueError, "shape"),
            (of_kind("gray"), TypeError, "out is uint8"),
            ([], TypeError, "must be an array"),
        ):
            with self.assertRaisesRegex(kind, text):
                pyrapipe.process(frame(), out=out)
