"""The agent's command line."""

from __future__ import annotations

import argparse
import contextlib
import math
import signal
import sys

from ..errors import Error, InputError
from ..program import BAD_INPUT, INTERRUPTED, explain, say
from ..protocol import DEFAULT_PORT, Address, find_token
from ..xclbin import VNX_TYPES
from .board import Board
from .listener import Listener


def positive(text: str) -> float:
    if not 0 < float(text) < math.inf:
        raise ValueError(text)
    return float(text)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="python -m twinbed.agent", description="Serves an Alveo card with twinbed's control protocol."
    )
    add = parser.add_argument
    add("xclbin", help="the design to load")
    add("--device", type=int, default=0, metavar="N", help="the card's place in pynq.Device.devices (default: 0)")
    add("--name", default="card", help="the device's name for clients (default: %(default)s)")
    add("--clock", type=positive, metavar="MHZ", help="the true kernel clock, if it is not the xclbin's")
    add("--listen", default=f"127.0.0.1:{DEFAULT_PORT}", metavar="HOST:PORT", help="default: %(default)s")
    add("--token-file", metavar="FILE", help="the token, which any address but loopback needs; or set TWINBED_TOKEN")
    add("--timeout", type=positive, default=10, metavar="SECONDS", help="for a client's message (default: 10)")
    return parser


def _serve(options: argparse.Namespace) -> None:
    # The port comes first, so that a second agent does not program the card under the first.
    listener = Listener(Address.parse(options.listen), find_token(options.token_file), options.timeout)
    board = Board(options.xclbin, options.device, options.name, options.clock and options.clock * 1e6)
    with contextlib.closing(board):
        card = board.description
        revision = f"VNx revision {card.revision}" if card.revision else "no known revision of VNx"
        say(f"{card.name}: {len(card.kernels)} kernels at {card.clock_hz / 1e6:g} MHz, {revision}")
        if others := [kernel.name for kernel in card.kernels if kernel.model not in VNX_TYPES]:
            say(f"These have only the registers that the xclbin names: {', '.join(others)}")
        say(f"listening on {listener.address}")
        listener.serve(board)


def main() -> int:
    options = _parser().parse_args()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.default_int_handler)
    try:
        _serve(options)
    except (Error, OSError) as error:
        say(f"twinbed.agent: {explain(error)}")
        return BAD_INPUT if isinstance(error, InputError) else 1
    except KeyboardInterrupt:
        pass
    return INTERRUPTED


if __name__ == "__main__":
    sys.exit(main())
