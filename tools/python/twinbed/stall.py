"""Tells a wait that can never end from one that has not ended yet."""

from __future__ import annotations

import time
from typing import TYPE_CHECKING

from .errors import Finding, Stalled
from .protocol import SECOND

if TYPE_CHECKING:
    from .twin import Twin

# A real program behind a bridge may take much longer to send than another thread takes to write a register.
BRIDGED_FACTOR = 10

# In lockstep, polls of a still twin return at once.
_PAUSE = 0.005


class StallWatch:
    """Follows one wait.

    A still twin has not stalled yet: another thread or Dask worker may be about to start the sender. It has once it
    stays still, with no client touching a device, for the twin's `patience` in real seconds.
    """

    def __init__(self, twin: Twin, where: str, awaited: str) -> None:
        self._twin = twin
        self._where = where
        self._awaited = awaited
        self._accesses: int | None = None
        self._quiet_since = 0.0

    def check(self) -> None:
        """To be called after each poll that found nothing. Raises Stalled."""
        if not self._twin.simulated:
            return
        status = self._twin.command("status")
        accesses = status["accesses"] if status["still"] else None
        if accesses is None or accesses != self._accesses:
            self._accesses, self._quiet_since = accesses, time.monotonic()
            return
        patience = self._twin.patience * (BRIDGED_FACTOR if status["bridged"] else 1)
        if time.monotonic() - self._quiet_since >= patience:
            raise self._explain(patience, status.get("stall", ""))
        time.sleep(_PAUSE)

    def _explain(self, patience: float, stall: str) -> Stalled:
        message = f"The host waits for {self._awaited}. {stall}".strip()
        finding = Finding("stall", self._where, self._twin.connection.now / SECOND, 1, message)
        headline = f"this wait cannot end: nothing has happened in the twin for {patience:g} s"
        return Stalled(headline, [finding, *self._twin.findings()])
