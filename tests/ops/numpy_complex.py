"""Judge what complex.rs has computed.

Usage: RESULTS.npz NAME...
"""

import sys
from typing import Any

import numpy as np
from numpy.typing import NDArray

Numbers = NDArray[Any]
PLACES = 8


def wrong_places(name: str, z: Numbers, w: Numbers, found: Numbers, expected: Numbers) -> Numbers:
    """NaNs, infinities and the signs of zeros must match, and other parts be near."""
    limits = np.finfo(z.dtype)
    is_arithmetic = name in ("multiply", "square", "divide", "power")
    # The parts of a product can cancel, so their errors count against the larger one.
    larger = np.fmax(np.abs(expected.real), np.abs(expected.imag))
    has_overflowed = (name == "power") & np.isinf(larger) & np.isfinite(z) & np.isfinite(w)
    larger = np.where(has_overflowed, limits.max, larger)
    scale = np.where(np.isfinite(larger), larger, 0) * (is_arithmetic or name.startswith("log"))
    # A power magnifies the rounding of its logarithm, until nothing is left of its angle.
    magnified = np.nan_to_num(np.abs(w * np.log(z).astype(np.clongdouble)), posinf=0)
    tolerance = PLACES * limits.eps * (1 + magnified * (name == "power"))
    # Nor is the sign of a part known where the angle lies within that rounding of an axis.
    angle = (w * np.log(z).astype(np.clongdouble)).imag
    is_rounded = (np.abs(w) >= 100) | (w.imag != 0) & (angle != 0)
    is_unsteady = (name == "power") & is_rounded & ~(np.abs(np.sin(2 * angle)) > tolerance)

    wrong = np.zeros(found.shape, bool)
    for part, other in ((np.real, np.imag), (np.imag, np.real)):
        ours, theirs = part(found), part(expected)
        room = tolerance * np.fmax(np.abs(theirs), scale) + PLACES * limits.smallest_subnormal
        # The largest number is as near to infinity as a number can be.
        ours_cut, theirs_cut = (np.clip(x, -limits.max, limits.max) for x in (ours, theirs))
        is_near = np.abs(ours_cut - theirs_cut) <= np.minimum(room, tolerance * limits.max)
        is_near &= (ours != 0) | (theirs != 0) | (np.signbit(ours) == np.signbit(theirs))
        # C leaves some signs open: beside a NaN, and where an angle is not a finite number.
        is_open = (
            np.isnan(other(expected)) | np.isnan(z) | (~np.isfinite(angle) & (name == "power"))
        )
        is_near |= (is_open | is_unsteady) & (np.abs(ours) == np.abs(theirs))
        wrong |= ~(is_near | (np.isnan(ours) & np.isnan(theirs)))
    return np.asarray(wrong & (tolerance < 0.1))


def judge(path: str, names: list[str]) -> None:
    results = np.load(path)
    z, w = (x.copy() for x in np.broadcast_arrays(results["z"][:, None], results["w"]))
    report = []
    for name, found in zip(names, results["found"], strict=True):
        function = getattr(np, name)
        expected = function(z, w) if getattr(function, "nin", 1) == 2 else function(z)
        expected = expected.astype(z.dtype)
        wrong = wrong_places(name, z, w, found, expected)
        if wrong.any():
            report.append(f"{name} of {z.dtype}: {wrong.sum()} differ")
            cases = list(zip(z[wrong], w[wrong], found[wrong], expected[wrong], strict=True))
            for case in cases[:: 1 + len(cases) // 8]:
                report.append("    {!s}, {!s} gives {!s}, not {!s}".format(*case))
    if report:
        sys.exit("\n".join(report))


if __name__ == "__main__":
    with np.errstate(all="ignore"):
        judge(sys.argv[1], sys.argv[2:])
