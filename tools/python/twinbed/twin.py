"""A served platform, as its clients see it."""

from __future__ import annotations

import contextlib
import json
import math
import os
import threading
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from .card import Card
from .connection import Connection
from .description import Device
from .errors import ConnectionLost, Finding, InputError, unknown
from .program import Value, as_text
from .protocol import FOREVER, MAX_COMMAND, MAX_SMALL_BODY, SECOND, Address, Operation, find_token

DEFAULT_TIMEOUT = 10.0
DEFAULT_PATIENCE = 3.0


class Twin:
    """A connection to `twinbed serve` or to an agent. Indexing gives a device by name. Threads may share it."""

    def __init__(self, address: str, token: str | None = None, timeout: float = DEFAULT_TIMEOUT) -> None:
        self.address = address
        self.patience = _patience()
        """The real seconds for which a twin must stay still before a wait raises Stalled."""
        secret = (find_token() if token is None else token).encode()
        if len(secret) > MAX_SMALL_BODY:
            raise InputError(f"a token has at most {MAX_SMALL_BODY} bytes")
        self.connection = Connection(Address.parse(address), timeout)
        try:
            self._read_description(self.connection.request(Operation.HELLO, body=secret).body)
        except BaseException:
            self.connection.close()
            raise

    def _read_description(self, text: bytearray) -> None:
        try:
            description = json.loads(text)
            devices = [Device.from_json(entry) for entry in description["devices"]]
            self.time_policy: str = description["time"]
            self.simulated: bool = description["server"] == "twinbed"
        except (ValueError, KeyError, TypeError, AttributeError) as error:
            raise ConnectionLost(f"the server at {self.address} sent a malformed description ({error!r})") from None
        self.devices = {device.name: Card(self, index, device) for index, device in enumerate(devices)}

    def __repr__(self) -> str:
        return f"<Twin at {self.address}, {self.time_policy}: {', '.join(self.devices)}>"

    def __getitem__(self, name: str) -> Card:
        if name not in self.devices:
            raise unknown("device", name, self.devices)
        return self.devices[name]

    @property
    def cards(self) -> list[Card]:
        """The Alveo cards among the devices, and those that other servers hold."""
        return [card for card in self.devices.values() if card.description.model in ("alveo", "remote")]

    def close(self) -> None:
        """Frees this client's buffers. The server goes on."""
        self.connection.close()

    def __enter__(self) -> Twin:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    @property
    def now(self) -> float:
        """The server's clock in seconds: simulated time, for a twin."""
        return self.read_clock() / SECOND

    def read_clock(self) -> int:
        """The same in picoseconds."""
        return self.connection.request(Operation.WAIT).now

    def wait(self, seconds: float) -> None:
        """Lets time pass on the server's clock."""
        if not 0 <= seconds * SECOND < FOREVER:
            raise InputError(f"cannot wait for {seconds} s")
        self.connection.request(Operation.WAIT, count=round(seconds * SECOND))

    def findings(self) -> list[Finding]:
        return [Finding.from_json(entry) for entry in self.command("findings")["findings"]]

    def counters(self) -> dict[str, int]:
        return dict(self.command("counters")["counters"])

    def set(self, parameter: str, value: Value) -> None:
        """Changes a parameter while the platform runs, such as `link.loss`."""
        self.command("set", parameter=parameter, value=as_text(value))

    def unplug(self, link: str = "link") -> None:
        """Pulls a cable."""
        self.set(f"{link}.up", False)

    def plug(self, link: str = "link") -> None:
        self.set(f"{link}.up", True)

    def start_trace(
        self, *, wave: bool = False, pcap: bool = False, timeline: bool = False, signals: str | Sequence[str] = ()
    ) -> None:
        """Starts waveforms, captures or a timeline, of all signals and links or of those that the patterns name."""
        patterns = [signals] if isinstance(signals, str) else list(signals)
        self.command("start_trace", wave=wave, pcap=pcap, timeline=timeline, signals=patterns)

    def stop_trace(self) -> list[Path]:
        """Returns the files, which are now complete."""
        return [Path(file) for file in self.command("stop_trace")["files"]]

    @contextlib.contextmanager
    def trace(
        self, *, wave: bool = False, pcap: bool = False, timeline: bool = False, signals: str | Sequence[str] = ()
    ) -> Iterator[list[Path]]:
        """Traces a `with` block. The list holds the files once the block has ended."""
        files: list[Path] = []
        self.start_trace(wave=wave, pcap=pcap, timeline=timeline, signals=signals)
        try:
            yield files
        finally:
            files += self.stop_trace()

    def command(self, name: str, **keys: object) -> dict[str, Any]:
        """Sends any command of the protocol."""
        body = json.dumps({"do": name, **keys}).encode()
        if len(body) > MAX_COMMAND:
            raise InputError(f"a command has at most {MAX_COMMAND} bytes, and this {name} has {len(body)}")
        text = self.connection.request(Operation.COMMAND, body=body).body
        try:
            return dict(json.loads(text or "{}"))
        except (ValueError, TypeError):
            raise ConnectionLost(f"the server at {self.address} answered {name} with no JSON object") from None


def connect(address: str, token: str | None = None, timeout: float = DEFAULT_TIMEOUT) -> Twin:
    """Connects to HOST:PORT. The token defaults to TWINBED_TOKEN. `timeout` bounds the server's silence, in seconds."""
    return Twin(address, token, timeout)


_current: dict[int, Twin] = {}  # by process, because a forked child cannot share its parent's connection
_connecting = threading.Lock()


def current() -> Twin:
    """The twin that `twinbed python` started for this script or notebook."""
    with _connecting:
        if os.getpid() not in _current:
            if not os.environ.get("TWINBED_SERVER"):
                raise InputError(
                    "no twin is running for this program; start it with `twinbed python`, "
                    "or set TWINBED_SERVER to the HOST:PORT of `twinbed serve`"
                )
            _current[os.getpid()] = Twin(os.environ["TWINBED_SERVER"])
        return _current[os.getpid()]


def parse_patience(text: str) -> float:
    with contextlib.suppress(ValueError):
        if not math.isnan(seconds := float(text)) and seconds > 0:
            return seconds
    raise InputError(f"the patience must be a positive number of seconds, or inf, and not '{text}'")


def _patience() -> float:
    text = os.environ.get("TWINBED_PATIENCE")
    return parse_patience(text) if text else DEFAULT_PATIENCE
