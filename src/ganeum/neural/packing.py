"""Conversion between per-network arrays and the kernel's lane-interleaved arrays."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from ganeum.neural.job import RECIPE_DTYPES, LabeledRows, NetworkWeights, Recipe
from ganeum.neural.lanes import CACHE_LINE_BYTES, NARROW_DTYPE, TILE_SHAPES
from ganeum.runtime.arrays import FloatArray

NARROW_LANE_COUNT = TILE_SHAPES[NARROW_DTYPE.char].lane_count


@dataclass(frozen=True)
class LaneLayout:
    """The sizes that all networks in a batch share. `kernel.py` describes the arrays."""

    recipe: Recipe
    feature_count: int
    hidden_count: int
    output_count: int
    is_narrow: bool = False  # classic only: fewer lanes, so a batch finishes several times faster

    @property
    def dtype(self) -> np.dtype[Any]:
        return RECIPE_DTYPES[self.recipe]

    @property
    def lane_count(self) -> int:
        return NARROW_LANE_COUNT if self.is_narrow else TILE_SHAPES[self.dtype.char].lane_count

    @property
    def units_per_tile(self) -> int:
        return TILE_SHAPES[self.dtype.char].unit_count

    @cached_property
    def tile_count(self) -> int:
        return math.ceil(self.hidden_count / self.units_per_tile)

    @cached_property
    def slot_count(self) -> int:
        """The length of the packed weights, in which each slot holds one tile."""
        return self.tile_count * (self.feature_count + 1 + self.output_count) + self.output_count

    def allocate(self, *shape: int) -> FloatArray:
        """Return zeros (*shape, lanes), aligned so that no vector load crosses a cache line."""
        byte_count = math.prod(shape) * self.lane_count * self.dtype.itemsize
        buffer = np.zeros(byte_count + CACHE_LINE_BYTES, np.uint8)
        start = -buffer.ctypes.data % CACHE_LINE_BYTES
        return buffer[start : start + byte_count].view(self.dtype).reshape(*shape, self.lane_count)

    def allocate_outputs(self, row_count: int) -> FloatArray:
        """Omit the outputs axis for one classic output, which selects a faster specialisation."""
        if self.recipe == "classic" and self.output_count == 1:
            return self.allocate(row_count)
        return self.allocate(row_count, self.output_count)

    def view_for_kernel(self, array: FloatArray) -> Any:
        """View `array` with the dtype from which the kernel derives the lane count."""
        return array.view(NARROW_DTYPE) if self.is_narrow else array

    def pack_arrays(self, arrays: Sequence[FloatArray]) -> FloatArray:
        """Put each array in a lane. If all are one object, return one shared lane, uncopied."""
        if all(array is arrays[0] for array in arrays):
            return np.require(arrays[0], self.dtype, ["C", "A", "W"])[..., None]
        packed = self.allocate(*arrays[0].shape)
        packed[..., : len(arrays)] = np.moveaxis(np.array(arrays, self.dtype), 0, -1)
        return packed

    def pack_rows(self, rows_by_lane: Sequence[LabeledRows]) -> LabeledRows:
        """Validate the shapes, which the kernel does not check, and pack `x` and `y`."""
        x_shape = (len(rows_by_lane[0].y), self.feature_count)
        for rows in rows_by_lane:
            if rows.x.shape != x_shape or rows.y.shape != x_shape[:1]:
                raise ValueError(
                    f"x has shape {rows.x.shape} and y {rows.y.shape}; "
                    f"expected {x_shape} and {x_shape[:1]}"
                )
        return LabeledRows(
            self.pack_arrays([rows.x for rows in rows_by_lane]),
            self.pack_arrays([rows.y for rows in rows_by_lane]),
        )

    def pack_weights(self, networks: Sequence[NetworkWeights]) -> FloatArray:
        """Return the weights as (slots, units, lanes)."""
        bias_index, hidden_count = self.feature_count, self.hidden_count
        network_count, unit_count = len(networks), self.units_per_tile
        slots_per_tile = self.feature_count + 1 + self.output_count
        by_unit = np.zeros((network_count, slots_per_tile, self.tile_count * unit_count))
        by_unit[:, :bias_index, :hidden_count] = [weights.hidden_weights for weights in networks]
        by_unit[:, bias_index, :hidden_count] = [weights.hidden_biases for weights in networks]
        by_unit[:, bias_index, hidden_count:] = -np.inf  # Padding units never activate.
        by_unit[:, bias_index + 1 :, :hidden_count] = [
            weights.output_weights.T for weights in networks
        ]
        by_tile = by_unit.reshape(network_count, -1, self.tile_count, unit_count)
        by_slot = by_tile.transpose(2, 1, 3, 0).reshape(-1, unit_count, network_count)
        output_biases = np.transpose([weights.output_biases for weights in networks])
        packed = self.allocate(self.slot_count, unit_count)
        packed[: -self.output_count, :, :network_count] = by_slot
        packed[-self.output_count :, 0, :network_count] = output_biases
        return packed

    def unpack_weights(self, packed: FloatArray, network_count: int) -> list[NetworkWeights]:
        """Return copies of the weights in the first `network_count` lanes."""
        bias_index, unit_count = self.feature_count, self.units_per_tile
        by_slot = packed[: -self.output_count, :, :network_count]
        by_tile = by_slot.reshape(self.tile_count, -1, unit_count, network_count)
        padded = by_tile.transpose(3, 1, 0, 2).reshape(
            network_count, -1, self.tile_count * unit_count
        )
        by_unit = padded[:, :, : self.hidden_count].copy()  # (networks, slots per tile, hidden)
        hidden_weights, hidden_biases = by_unit[:, :bias_index], by_unit[:, bias_index]
        output_weights = by_unit[:, bias_index + 1 :].transpose(0, 2, 1)
        output_biases = packed[-self.output_count :, 0, :network_count].T.copy()
        arrays = (hidden_weights, hidden_biases, output_weights, output_biases)
        return list(map(NetworkWeights, *arrays, strict=True))
