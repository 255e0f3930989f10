"""The Python client against servers that misbehave."""

import contextlib
import json
import socket
import threading

import pytest
from python_helpers import CLOSING, DEADLINE, GREETING, OK, WORKING, receive, reply, taken_port
from twinbed import ConnectionLost, InputError, connect

DESCRIPTION = {"server": "mock", "time": "paced", "later": 1, "devices": [{"name": "card", "model": "mock"}]}
OPENING = GREETING + reply(OK, json.dumps(DESCRIPTION).encode())


@contextlib.contextmanager
def server(script, then_close=False):
    """Sends these bytes to its one client, whatever that says. Gives its address."""
    listener, port = taken_port()
    listener.settimeout(DEADLINE)

    def play():
        with listener.accept()[0] as client, contextlib.suppress(ConnectionError):
            client.settimeout(DEADLINE)
            client.sendall(script)
            if then_close:
                client.shutdown(socket.SHUT_WR)
            receive(client, 1 << 16)

    thread = threading.Thread(target=play)
    thread.start()
    with listener:
        yield f"127.0.0.1:{port}"
        thread.join()


@pytest.mark.parametrize(
    ("script", "message"),
    [
        (b"HTTP/1.1 400 Bad Request\r\n", "does not speak twinbed's control protocol"),
        (b"TWINBED\0\2\0\0\0", "speaks version 2"),
        (GREETING + reply(OK, b"[1, 2"), "malformed description"),
        (GREETING + reply(OK, b'{"devices": [3]}'), "malformed description"),
        (OPENING + reply(OK, size=(16 << 20) + 1), "sent garbage"),
        (OPENING + reply(77), "sent garbage"),
        (OPENING + reply(OK, b"12345678"), "sent 8 bytes where 4 were asked for"),
        (OPENING + reply(OK, b"12", size=4), "closed the connection"),
        (OPENING + reply(CLOSING, b"good night"), "ended the connection: good night"),
    ],
)
def test_the_message_names_the_server(script, message):
    with server(script, then_close=True) as address, pytest.raises(ConnectionLost, match=f"{address} .*{message}"):
        connect(address)["card"].read_registers(0, 4)


def test_a_silent_server_is_given_up_for_good():
    with server(OPENING + reply(WORKING) * 3 + reply(OK, b"abcd") + reply(WORKING)) as address:
        card = connect(address, timeout=0.5)["card"]
        assert card.read_registers(0, 4) == b"abcd"
        for _ in range(2):
            with pytest.raises(ConnectionLost, match=f"{address} sent nothing for 0.5 s"):
                card.read_registers(0, 4)


def test_no_server():
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        with pytest.raises(ConnectionLost, match="is a twin or an agent serving there"):
            connect(f"127.0.0.1:{deaf.getsockname()[1]}")


@pytest.mark.parametrize("address", ["localhost", ":7420", "127.0.0.1:65536", "127.0.0.1:http"])
def test_bad_address(address):
    with pytest.raises(InputError, match="write HOST:PORT"):
        connect(address)
