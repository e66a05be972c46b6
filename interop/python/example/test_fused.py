"""Usage: python3 test_fused.py

The module must be installed, and the tests on a GPU need PyTorch and CuPy.
"""

import importlib.util
import unittest
from typing import Any

import fused
import numpy as np

HAS_GPU_LIBRARIES = all(importlib.util.find_spec(name) for name in ("torch", "cupy"))


def expected(x: Any, weight: Any) -> Any:  # noqa: ANN401
    return x / ((x * x).mean(-1)[..., None] + 1e-6) ** 0.5 * weight


class OnTheCpu(unittest.TestCase):
    x = np.random.default_rng(0).normal(size=(4, 6, 10)).astype("f4")
    weight = np.arange(10, dtype="f4")

    def test_any_strides_are_read_and_written_in_place(self) -> None:
        x, weight = self.x, self.weight
        for view in (x, x[::-1, 1::2], np.broadcast_to(x[0, 0], (3, 10)), x.swapaxes(0, 1), x[:0]):
            found = np.from_dlpack(fused.rms_norm(view, weight))
            np.testing.assert_allclose(found, expected(view, weight), rtol=1e-5)
        out = np.zeros((20, 6), "f4")
        fused.rms_norm(x[0], weight[::-1], out[::-2].T)
        np.testing.assert_allclose(out[::-2].T, expected(x[0], weight[::-1]), rtol=1e-5)
        self.assertFalse(out[::2].any())

    def test_a_result_outlives_its_object_and_is_not_copied(self) -> None:
        result = fused.rms_norm(self.x, self.weight)
        first, second = np.from_dlpack(result), np.from_dlpack(result)
        del result
        fused.rms_norm(self.x * 0, self.weight)
        self.assertTrue(np.shares_memory(first, second))
        np.testing.assert_allclose(first, expected(self.x, self.weight), rtol=1e-5)

    def test_bad_input_is_named(self) -> None:
        x, weight = self.x[0], self.weight
        misaligned = np.frombuffer(bytearray(41), "f4", offset=1)
        read_only = np.broadcast_to(x.copy(), x.shape)
        overlapping = np.lib.stride_tricks.as_strided(x.copy(), x.shape, (4, 4))
        for arguments, words in [
            ((x.astype("f8"), weight), "holds float64, and the kernel takes float32"),
            ((x, misaligned), "misaligned"),
            ((x, weight[:3]), "cannot broadcast"),
            ((x, weight, read_only), "read-only"),
            ((x, weight, overlapping), "overlap, so it cannot be written"),
            ((x, weight, x[::-1]), "arrays 0 and 2 may overlap"),
        ]:
            with self.subTest(words), self.assertRaisesRegex(ValueError, words):
                fused.rms_norm(*arguments)
        with self.assertRaisesRegex(TypeError, "array 1 is a list"):
            fused.rms_norm(x, [1.0])


@unittest.skipUnless(HAS_GPU_LIBRARIES, "needs a GPU, PyTorch and CuPy")
class OnAGpu(unittest.TestCase):
    """Each step is delayed by a pause in its stream, so one that does not wait overtakes it."""

    PAUSE = 3_000_000
    SHAPE = (4096, 4096)

    def test_pytorch_and_cupy_on_streams_of_their_own(self) -> None:
        import cupy as cp
        import torch

        theirs, other = torch.cuda.Stream(), cp.cuda.Stream(non_blocking=True)
        x, weight = torch.ones(self.SHAPE, device="cuda"), torch.zeros(4096, device="cuda")
        out, ranges = cp.zeros(self.SHAPE, "f4"), []
        torch.cuda.synchronize()
        for step in range(1, 31):
            with torch.cuda.stream(theirs), other:
                torch.cuda._sleep(self.PAUSE)
                weight.fill_(step)
                result = fused.rms_norm(x, weight)
                fused.rms_norm(x, weight, out)
                # This must wait for both kernels, and so must CuPy's reads.
                weight.fill_(-1)
                written = (out.min(), out.max())
                y = cp.from_dlpack(result)
                with torch.cuda.stream(torch.cuda.ExternalStream(other.ptr)):
                    torch.cuda._sleep(3 * self.PAUSE)
                ranges.append((step, y.min(), y.max(), *written))
                # Its memory goes back to the pool while those reads are still queued.
                del y, result
            with torch.cuda.stream(theirs):
                fused.rms_norm(x, weight)
        torch.cuda.synchronize()
        for step, *found in ranges:
            np.testing.assert_allclose([float(value) for value in found], step, rtol=1e-5)

    def test_each_library_gets_its_own_answer(self) -> None:
        import cupy as cp
        import torch

        for device in ("cpu", "cuda"):
            x, weight = torch.randn(70, 33, device=device).T, torch.randn(70, device=device)
            found = torch.from_dlpack(fused.rms_norm(x, weight))
            torch.testing.assert_close(found, expected(x, weight))
        x, weight = cp.from_dlpack(x)[::-1], cp.from_dlpack(weight)
        with cp.cuda.Stream.ptds:
            found = cp.from_dlpack(fused.rms_norm(x, weight))
            cp.testing.assert_allclose(found, expected(x, weight), rtol=1e-5)
        with self.assertRaisesRegex(ValueError, "array 0 is on cuda:0 and array 1 is on cpu"):
            fused.rms_norm(x, weight.get())


if __name__ == "__main__":
    unittest.main(verbosity=2)
