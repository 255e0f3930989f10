"""Recognises pynq's wait(), which reads a kernel's CTRL register until it is idle and has no timeout.

Behind a Dask proxy, those reads are all that a Device sees of it. So it goes by their pattern.
"""

from __future__ import annotations

import time

from .card import Card
from .stall import StallWatch

# Printing a register map reads CTRL once for each of its fields, which is no spin.
READS_OF_A_SPIN = 16

# Reads that are further apart, in real seconds, are looks. One through Dask takes about 15 ms.
LONGEST_PAUSE = 0.25


class ControlRegister:
    """Reads one kernel's CTRL. Once the reads are a spin, each lets time pass, and raises if the twin has stalled."""

    def __init__(self, card: Card, kernel: str) -> None:
        self._card = card
        self._kernel = kernel
        self._idle = card.find(f"{kernel}.CTRL.AP_IDLE")
        self._last_read = 0.0
        self._restart()

    def _restart(self) -> None:
        self._reads = 0
        self._watch = StallWatch(self._card.twin, f"{self._card.name}.{self._kernel}", f"{self._kernel} to finish")

    def read(self) -> bytes:
        if time.monotonic() - self._last_read > LONGEST_PAUSE:
            self._restart()
        self._reads += 1
        try:
            word = self._spin() if self._reads > READS_OF_A_SPIN else self._look()
        except BaseException:
            self._restart()
            raise
        if self._idle.extract(word):
            self._reads = 0
        self._last_read = time.monotonic()
        return word.to_bytes(4, "little")

    def _look(self) -> int:
        return int.from_bytes(self._card.read_registers(self._idle.address, 4), "little")

    def _spin(self) -> int:
        idle, word = self._card.poll(self._idle, 1)
        if not idle:
            self._watch.check()
        return word
