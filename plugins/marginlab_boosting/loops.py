"""How this package's loops are compiled. None makes an array, so numba need not count references."""

from functools import partial

import numpy as np

from marginlab.compiled import compiled

Array = np.ndarray

loop = partial(compiled, _nrt=False, error_model="numpy", no_cfunc_wrapper=True)
# One that only other loops call compiles sooner, as it needs no way in from Python.
inner_loop = partial(loop, no_cpython_wrapper=True)
