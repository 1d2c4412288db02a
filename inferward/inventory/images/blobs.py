"""Read layers that can be opened one by one, several at a time."""

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import dataclass
from threading import Event

from inferward.domain.errors import BadInputError
from inferward.inventory.images.image import Progress
from inferward.inventory.images.layer import Layer, LayerIndex, Request, scan_layer
from inferward.inventory.images.streams import Chunks, DamagedError, tapped

_WORKERS = min(8, max(3, os.cpu_count() or 1))


def damaged(layer: Layer, error: DamagedError) -> BadInputError:
    return BadInputError(f"its layer {layer.digest[:19]} cannot be read: {error}")


@dataclass(frozen=True)
class Blobs:
    open: Callable[[Layer], Chunks]
    local_stamp: Callable[[Layer], str] | None = None

    def stamp(self, layer: Layer) -> str | None:
        return self.local_stamp(layer) if self.local_stamp else None

    def scan(
        self, layers: Sequence[Layer], request: Request, progress: Progress
    ) -> Iterator[tuple[Layer, LayerIndex]]:
        abandoned = Event()

        def read(layer: Layer) -> tuple[Layer, LayerIndex]:
            advance = progress(layer.digest[:19], layer.size)

            def note(chunk: bytes) -> None:
                if abandoned.is_set():
                    raise InterruptedError
                advance(len(chunk))

            chunks = tapped(self.open(layer), note)
            algorithm = layer.digest.partition(":")[0]
            try:
                scanned = scan_layer(
                    chunks, request, layer.size, diff_id=layer.diff_id, algorithm=algorithm
                )
                return layer, scanned.verified(layer)
            except DamagedError as error:
                raise damaged(layer, error) from None

        pool = ThreadPoolExecutor(_WORKERS)
        try:
            # The largest layer sets the time, so it starts first.
            largest_first = sorted(layers, key=lambda layer: -(layer.size or 0))
            for done in as_completed([pool.submit(read, layer) for layer in largest_first]):
                yield done.result()
        finally:
            abandoned.set()
            pool.shutdown(wait=False, cancel_futures=True)
