"""Child processes that do not outlive this one, however it ends."""

from __future__ import annotations

import ctypes
import os
import signal
import subprocess
import sys
import threading
from collections.abc import Sequence
from concurrent.futures import Future
from typing import Any

from .errors import InputError

_PR_SET_PDEATHSIG = 1

# Looked up now, because a forked child must not enter the dynamic loader. Only Linux has it, and twinbed runs there;
# a client may run elsewhere.
_prctl = ctypes.CDLL(None).prctl if sys.platform == "linux" else None


def end_with(parent: int) -> None:
    """Called in a new process: asks for SIGTERM when the thread that forked it ends."""
    if _prctl:
        _prctl(_PR_SET_PDEATHSIG, ctypes.c_ulong(signal.SIGTERM))
    if os.getppid() != parent:
        os._exit(1)


def start(command: Sequence[str], **options: Any) -> subprocess.Popen[str]:
    """Takes the options of Popen. A thread that lasts as long as the child forks it, since the caller's may not."""
    started: Future[subprocess.Popen[str]] = Future()
    parent = os.getpid()

    def keep() -> None:
        try:
            child = subprocess.Popen(
                command, preexec_fn=lambda: end_with(parent), encoding="utf-8", errors="replace", **options
            )
        except OSError as error:
            started.set_exception(InputError(f"cannot start {command[0]}: {error.strerror}"))
        except Exception as error:
            started.set_exception(error)
        else:
            started.set_result(child)
            child.wait()

    threading.Thread(target=keep, name="twinbed child", daemon=True).start()
    return started.result()


def stop(child: subprocess.Popen[str], grace: float) -> int:
    """Asks the child to end, kills it if it has not after `grace` seconds, and returns its exit status."""
    child.terminate()
    try:
        return child.wait(grace)
    except subprocess.TimeoutExpired:
        child.kill()
        return child.wait()


def describe_exit(status: int) -> str:
    return f"was killed by signal {-status}" if status < 0 else f"ended with the status {status}"
