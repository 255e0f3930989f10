"""Starts and stops `twinbed serve`."""

from __future__ import annotations

import collections
import contextlib
import subprocess
import tempfile
import threading
from collections.abc import Callable
from typing import Literal

from . import children
from .errors import ConnectionLost, Error
from .program import PathLike, Settings, Value, command_line
from .protocol import Address, find_token
from .results import GRACE, Folder, Result, result_of
from .twin import Twin

_READY = "listening on "
_START_TIMEOUT = 60.0
_LOOPBACK_OF = {"0.0.0.0": "127.0.0.1", "::": "::1"}


class _Process:
    """A `twinbed serve` process, and what it prints."""

    def __init__(self, command: list[str], folder: Folder, log: Callable[[str], object] | None) -> None:
        self.messages: collections.deque[str] = collections.deque(maxlen=1000)
        self._folder = folder
        self._log = log
        self._address = ""
        self._ready = threading.Event()
        self._stdout = tempfile.TemporaryFile("w+", encoding="utf-8")  # noqa: SIM115 (finish closes it)
        # In a session of its own, it lives through the Ctrl-C that interrupts a cell or a script.
        self._child = children.start(
            command, stdin=subprocess.DEVNULL, stdout=self._stdout, stderr=subprocess.PIPE, start_new_session=True
        )
        self._reader = threading.Thread(target=self._read_messages, name="twinbed messages", daemon=True)
        self._reader.start()

    def _read_messages(self) -> None:
        assert self._child.stderr
        with self._child.stderr as lines:
            for line in map(str.rstrip, lines):
                self.messages.append(line)
                if self._address:
                    self._pass_on(line)
                elif line.startswith(_READY):
                    # Until now, any message could have been a complaint that an exception will carry.
                    for earlier in self.messages:
                        self._pass_on(earlier)
                    self._address = line.removeprefix(_READY)
                    self._ready.set()
        self._ready.set()

    def _pass_on(self, line: str) -> None:
        if self._log:
            self._log(line)

    def address(self) -> str:
        """Waits until it listens."""
        if not self._ready.wait(_START_TIMEOUT):
            raise Error(f"twinbed serve did not listen within {_START_TIMEOUT:g} s")
        if not self._address:
            self.finish().check()
            raise Error("twinbed serve ended before it listened")
        host, port = Address.parse(self._address)
        return str(Address(_LOOPBACK_OF.get(host, host), port))

    def interrupt(self) -> None:
        self._child.terminate()

    def finish(self) -> Result:
        """Waits for it to end."""
        with contextlib.suppress(subprocess.TimeoutExpired):
            self._child.wait(GRACE)
        self._stdout.seek(0)
        summary = self._stdout.read()
        return result_of(self.end(), self._folder, summary, "\n".join(self.messages))

    def end(self) -> int:
        status = children.stop(self._child, GRACE)
        self._reader.join(GRACE)
        self._stdout.close()
        return status


class Server(Twin):
    """A platform that this program started. It ends with stop(), with its `with` block, or with this program."""

    def __init__(self, command: list[str], folder: Folder, token: str, log: Callable[[str], object] | None) -> None:
        self.folder = folder.path
        self._process = _Process(command, folder, log)
        self._outcome: Result | Error | None = None
        try:
            super().__init__(self._process.address(), token)
        except BaseException:
            self._process.end()
            raise

    @property
    def messages(self) -> list[str]:
        """The latest lines of the twin's standard error, among them the addresses of its bridges."""
        return list(self._process.messages)

    def stop(self) -> Result:
        """Ends the run, unless it has ended, and returns its result."""
        if self._outcome is None:
            try:
                self._outcome = self._finish()
            except Error as error:
                self._outcome = error
        if isinstance(self._outcome, Error):
            raise self._outcome
        return self._outcome

    def _finish(self) -> Result:
        # The twin may have ended, or only this connection may have.
        try:
            self.command("stop")
        except ConnectionLost:
            self._process.interrupt()
        finally:
            self.connection.close()
        return self._process.finish()

    def close(self) -> None:
        self.stop()

    def __enter__(self) -> Server:
        return self


def serve(
    platform: PathLike,
    settings: Settings | None = None,
    /,
    *,
    time: Literal["lockstep", "paced"] | None = None,
    settle: str | None = None,
    listen: str = "127.0.0.1:0",
    token_file: PathLike | None = None,
    out: PathLike | None = None,
    overwrite: bool = False,
    seed: int | None = None,
    record: bool = False,
    wave: bool = False,
    pcap: bool = False,
    log: Callable[[str], object] | None = None,
    **variables: Value,
) -> Server:
    """Starts a platform, as `twinbed serve` does, and connects to it. `log` gets each line of its standard error."""
    token = find_token(token_file)
    folder = Folder(out)
    options = {"time": time, "settle": settle, "listen": listen, "token_file": token_file, "seed": seed}
    flags = {"overwrite": overwrite, "record": record, "wave": wave, "pcap": pcap}
    command = command_line("serve", platform, {**variables, **(settings or {})}, out=folder.path, **options, **flags)
    return Server(command, folder, token, log)
