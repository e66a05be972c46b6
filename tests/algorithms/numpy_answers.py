"""Compare the arrays that with_numpy.rs saved with NumPy's own answers."""

import sys
import warnings

import numpy as np

warnings.simplefilter("ignore")

for path in sys.argv[1:]:
    found = np.load(path)
    x = found["x"]
    rows, length = x.shape
    wide = x.astype(np.float64)
    # The reverse of a stable sort of the reversed rows keeps ties in their order.
    descending = length - 1 - np.argsort(x[:, ::-1], kind="stable")[:, ::-1]
    indices = descending[:, :3]
    at = [0, -1, 0][:rows]
    added = x.copy()
    np.add.at(added, at, x[: len(at)])
    expected = {
        "largest": np.take_along_axis(x, indices, 1),
        "indices": indices,
        "taken": np.take_along_axis(x[:1], indices, 1),
        "unique": np.unique(x),
        "nonzero": np.array(np.nonzero(x.T)),
        "added": added,
        "broadcast": np.broadcast_to(x[:, None], (2, rows, 4, length)),
        "var_of_rows": wide.var(1),
        "std_of_columns": wide.std(0, ddof=1),
        "var_with_ddof_2": wide.var(1, ddof=2),
        "var_of_doubles": wide.var(1, ddof=1),
        "var_of_waves": found["waves"].astype(np.complex128).var(1),
        "of_all": np.array([wide.var(), wide.std(ddof=1)]),
        "quantiles": np.quantile(x, [0.5, 0.3]) if x.size else np.zeros(0),
    }
    for name, answer in expected.items():
        assert found[name].shape == answer.shape, (name, x)
        np.testing.assert_allclose(found[name], answer, rtol=2e-7, err_msg=f"{name} of {x}")
