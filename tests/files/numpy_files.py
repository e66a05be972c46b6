"""Write the files that files.rs reads, or check those that it writes.

Usage: write FOLDER    or    check FOLDER
"""

import sys
import zipfile
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

TABLE = np.array([[0.1, -2e-300, np.nan], [np.inf, 1 / 3, 7]])


def arrays() -> dict[str, NDArray[Any]]:
    k = np.arange(24).reshape(2, 3, 4)
    codes = ["b1", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f2", "f4", "f8"]
    found: dict[str, NDArray[Any]] = {code: k.astype(code) for code in codes}
    found |= {code: (k + 1j).astype(code) for code in ("c8", "c16")}
    found["V2"] = (k.astype("f4").view("u4") >> 16).astype("u2").view("V2")
    tag = [("flag", "?"), ("number", "i2")]
    fields: Any = [("size", "u1"), ("place", "f8", 2), ("tags", tag, 2), ("last", "u1")]
    record = np.zeros(k.shape, fields)
    record["size"] = record["last"] = k
    record["place"] = np.stack([k, np.ones_like(k)], -1)
    record["tags"]["flag"] = record["tags"]["number"] = k[..., None]
    return found | {"record": record}


def write(folder: Path) -> None:
    for name, x in arrays().items():
        for version in (1, 2, 3):
            with (folder / f"{name}_{version}.npy").open("wb") as file:
                np.lib.format.write_array(file, x, (version, 0))
        np.save(folder / f"{name}_swapped.npy", x.astype(x.dtype.newbyteorder()))
        np.save(folder / f"{name}_fortran.npy", np.asfortranarray(x))
        np.savez(folder / f"{name}_stored.npz", first=TABLE, x=x)
        np.savez_compressed(folder / f"{name}_compressed.npz", first=TABLE, x=x)
    np.savetxt(folder / "plain.txt", TABLE)
    np.savetxt(folder / "header.txt", TABLE, delimiter=",", header="a,b,c")


def check(folder: Path) -> None:
    for name, x in arrays().items():
        assert zipfile.ZipFile(folder / f"{name}_ours.npz").testzip() is None
        archive = np.load(folder / f"{name}_ours.npz")
        pairs = [(np.load(folder / f"{name}_ours.npy"), x), (archive["x"], x), (archive["é"], x)]
        pairs += [(archive["one"], x[1, 2, 3, ...]), (archive["none"], x[:0, 0, 0])]
        for found, expected in pairs:
            assert found.shape == expected.shape and (found == expected).all(), name
            assert found.dtype == expected.dtype or name == "record", name
    assert np.load(folder / "empty.npz").files == []
    for name in ("plain", "header"):
        found = np.loadtxt(folder / f"ours_{name}.txt", delimiter=",")
        np.testing.assert_array_equal(found, TABLE)


if __name__ == "__main__":
    {"write": write, "check": check}[sys.argv[1]](Path(sys.argv[2]))
