"""Many texts as ranges of one buffer, so that kernels can read them and none needs a Python string."""

from collections.abc import Iterator, Sequence
from typing import Any, overload

import numpy as np

from indexer.base.arrays import Array, bounds_of


class Texts(Sequence[str]):
    """Text i is the UTF-8 in `data[starts[i]:stops[i]]`."""

    def __init__(self, data: Array, starts: Array, stops: Array) -> None:
        self.data, self.starts, self.stops = data, starts, stops
        self.shapes: Any = None
        """Whoever has scanned them may leave the outcome here for the next step."""

    @classmethod
    def of(cls, texts: Sequence[str]) -> "Texts":
        if isinstance(texts, Texts):
            return texts
        data = "\n".join(texts).encode()
        sizes = np.fromiter(map(len, texts), np.int64, len(texts))
        if sizes.sum() + len(texts) <= len(data):
            sizes = np.fromiter((len(text.encode()) for text in texts), np.int64, len(texts))
        starts = bounds_of(sizes + 1)[:-1]
        return cls(np.frombuffer(data, np.uint8), starts, starts + sizes)

    def __len__(self) -> int:
        return len(self.starts)

    @overload
    def __getitem__(self, index: int) -> str: ...
    @overload
    def __getitem__(self, index: slice | Array) -> "Texts": ...
    def __getitem__(self, index: int | slice | Array) -> "str | Texts":
        if isinstance(index, slice | np.ndarray):
            return Texts(self.data, self.starts[index], self.stops[index])
        return str(self.data.data[self.starts[index] : self.stops[index]], "utf-8", "replace")

    def __iter__(self) -> Iterator[str]:
        data = self.data.data
        for start, stop in zip(self.starts.tolist(), self.stops.tolist(), strict=True):
            yield str(data[start:stop], "utf-8", "replace")
