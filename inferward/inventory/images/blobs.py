"""Read layers that can be opened one by one, several at a time."""

import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from queue import Empty, SimpleQueue
from threading import Event, Thread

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

        waiting: SimpleQueue[Layer] = SimpleQueue()
        results: SimpleQueue[tuple[Layer, LayerIndex] | BaseException] = SimpleQueue()

        def work() -> None:
            try:
                while not abandoned.is_set():
                    results.put(read(waiting.get_nowait()))
            except Empty:
                return
            except BaseException as error:
                results.put(error)

        # The largest layer sets the time, so it starts first.
        for layer in sorted(layers, key=lambda layer: -(layer.size or 0)):
            waiting.put(layer)
        try:
            # Python's exit waits for an executor's threads, and so for a stalled download.
            for _ in range(min(_WORKERS, len(layers))):
                Thread(target=work, daemon=True).start()
            for _ in layers:
                if isinstance(result := results.get(), BaseException):
                    raise result
                yield result
        finally:
            abandoned.set()
