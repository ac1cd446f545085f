"""Type aliases for the NumPy arrays that pass between layers."""

from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray

from ganeum.runtime.serialization import CodecReference

type FloatArray = Annotated[NDArray[np.floating[Any]], CodecReference("array")]
type IntArray = Annotated[NDArray[np.integer[Any]], CodecReference("array")]
type BoolArray = Annotated[NDArray[np.bool_], CodecReference("array")]
