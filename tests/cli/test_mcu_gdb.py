"""Debugging firmware with gdb-multiarch, and with packets that it would never send."""

import json
import os
import random
import re
import signal
import socket
import struct
import subprocess

import pytest
from helpers import ROOT, TIMEOUT, tool

SEEDS = range(max(3, int(os.environ.get("TWINBED_SEEDS", "10")) // 3))
BUSY = 2 * 4 * 4 * 3 * 3
SOURCE = r"""
#include "semihosting.h"
__asm__(".globl _start; _start: li sp, 0x1810000; li ra, 0; call main; call host_exit");
volatile int total, status, spins, key = 7;
volatile long long turns;
volatile float third = 1;
char operands[16];
int sums[16];

int square(int n) {
    int result = n * n;
    return result;
}
void accumulate(void) {
    for (int n = 1; n <= 3; ++n) total += square(n);
}
void convolve(void) {
    volatile int* device = (int*)0x70002000;
    static const int job[] = {(int)operands, (int)operands, (int)sums, (int)sums, 1, 4, 4, 1, 3, 3, 0, 0, 1};
    for (int i = 0; i < 13; ++i) device[i] = job[i];
    while (!device[13]);
}
int main(void) {
    accumulate();
    __asm__ volatile("csrwi mscratch, 21; fcvt.d.w fs2, %0" : : "r"(-key));
    third /= 3;
    convolve();
    while (spins == 1 && ++turns != -1);
    while (spins == 2);
    print_decimal(total);
    return status;
}
"""


@pytest.fixture(scope="module")
def elf(tmp_path_factory):
    folder, firmware = tmp_path_factory.mktemp("guest"), ROOT / "tb/firmware"
    (folder / "guest.c").write_text(SOURCE)
    flags = ["-march=rv32imafdc", "-mabi=ilp32d", "-g", "-ffreestanding", "-nostdlib", "-mno-relax", f"-I{firmware}"]
    places = ["-Wl,-Ttext=0x1000000,-Tdata=0x1800000,-n", "-o", folder / "guest.elf"]
    compiler = os.environ.get("TWINBED_RISCV_GCC", "riscv64-unknown-elf-gcc")
    tool(compiler, *flags, *places, folder / "guest.c", firmware / "semihosting.c", "-lgcc")
    return folder / "guest.elf"


class Twin:
    """A run that waits for its debugger."""

    def __init__(self, twinbed, elf):
        self.elf, self.folder = elf, twinbed.folder / "debugged"
        command = [twinbed.binary, "run", "mcu/elf", "--set", f"elf={elf}", "--out", self.folder, "--gdb", "0"]
        command += ["--set", "mcu.jit_after=1"]  # so that it has compiled code to deal with
        self.process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)
        self.port = int(re.fullmatch(r"listening on 127\.0\.0\.1:(\d+)\n", self.process.stderr.readline())[1])

    def gdb(self, *commands):
        words = [word for command in (f"target remote 127.0.0.1:{self.port}", *commands) for word in ("-ex", command)]
        return tool("gdb-multiarch", "-nx", "-batch", "-iex", "set debuginfod enabled off", self.elf, *words)

    def connect(self):
        return socket.create_connection(("127.0.0.1", self.port), timeout=TIMEOUT)

    def end(self, code=0):
        assert self.process.wait(TIMEOUT) == code
        return json.loads((self.folder / "result.json").read_text())

    def console(self):
        return (self.folder / "console.txt").read_text()


@pytest.fixture
def twin(twinbed, elf):
    twin = Twin(twinbed, elf)
    with twin.process:
        yield twin
        twin.process.kill()


def printed(text):
    return re.findall(r"^\$\d+ = (.*)", text, re.M)


def send(link, packet):
    link.sendall(b"$%s#%02x" % (packet, sum(packet) % 256))


def receive(link):
    data = b""
    while not (match := re.search(rb"\$(.*)#..", data, re.S)):
        byte = link.recv(1)
        assert byte, "the twin hung up"
        data += byte
    return match[1]


def ask(link, packet):
    send(link, packet)
    return receive(link)


def test_breakpoints_steps_and_backtraces(twin):
    text = twin.gdb(
        *("p $pc == _start", "break square if n == 2", "continue", "backtrace", "next", "p result", "finish"),
        *("delete", "tbreak accumulate", "step", "step", "p n", "p total", "continue"),
    )
    assert re.findall(r"^#\d.* (\w+) \(", text, re.M) == ["square", "accumulate", "main"]
    assert "Value returned is $3 = 4" in text
    assert printed(text) == ["1", "4", "3", "5"]
    assert "exited normally" in text
    assert (twin.end()["status"], twin.console()) == ("passed", "14")


def test_stepi_retires_one_instruction(twin):
    text = twin.gdb("stepi", "p/x $sp", "p $minstret", "stepi 40", "p $minstret", "p $mcycle")
    assert printed(text) == ["0x1810000", "1", "41", "41"]


def test_float_registers_and_csrs(twin):
    text = twin.gdb(
        "break convolve", "continue", "p $fs2.double", "p $fflags", "p $mscratch", "p/x $misa", "p/x *(int*)&third"
    )
    inexact, misa = "1", hex(1 << 30 | sum(1 << ord(letter) - ord("A") for letter in "IMAFDC"))
    assert printed(text) == ["-7", inexact, "21", misa, hex(*struct.unpack("I", struct.pack("f", 1 / 3)))]


def test_the_guest_sees_what_the_debugger_writes(twin):
    text = twin.gdb(
        *("set var total = 1000", "set $frm = 1", "tbreak *square", "continue", "set $a0 = 10", "p square(12)"),
        *("break convolve", "continue", "p/x *(int*)&third", "set var status = 42", "continue"),
    )
    assert printed(text) == ["144", "0x3eaaaaaa"]  # rounded towards zero
    assert "exited with code 052" in text
    assert (twin.end(1)["metrics"]["exit_code"]["value"], twin.console()) == (42, str(1000 + 100 + 4 + 9))


def test_code_that_has_run_can_be_patched(twin):
    returns_n = "set *(short*)square = 0x8082"  # ret
    twin.gdb("tbreak square if n == 2", "continue", returns_n, "continue")
    twin.end()
    assert twin.console() == str(1 + 4 + 3)


def test_watchpoints(twin):
    text = twin.gdb("watch total", *["continue"] * 3, "delete", "rwatch key", "continue", "backtrace", "continue")
    assert "Hardware watchpoint" in text
    assert re.findall(r"Old value = (\d+)\nNew value = (\d+)", text) == [("0", "1"), ("1", "5"), ("5", "14")]
    assert re.search(r"^Value = 7\n(.*\n)+#0 .*main", text, re.M)
    assert "exited normally" in text


def test_device_registers_can_be_read_and_debugging_changes_no_count(twinbed, twin, elf):
    registers = "p *(int(*)[14])0x70002000"
    text = twin.gdb(
        *("watch total", "continue", "delete", "stepi 20", "tbreak guest.c:21", "continue", registers),
        *("stepi 30", registers, "finish", registers, "continue"),
    )
    job = "1, 4, 4, 1, 3, 3, 0, 0, 1"
    assert [values.split(", ", 4)[4] for values in printed(text)] == [job + ", 0}", job + ", 0}", job + ", 1}"]
    debugged, alone = twin.end(), twinbed.run("mcu/elf", {"elf": elf})
    assert alone["accelerator.busy_cycles"] == BUSY
    for key in ("metrics", "counters", "findings", "simulated_time_s"):
        assert debugged[key] == alone.json[key]
    assert (twin.folder / "profile.csv").read_text() == (alone.folder / "profile.csv").read_text()


@pytest.mark.parametrize("last", ["detach", "disconnect"])
def test_the_guest_runs_on_without_its_debugger(twin, last):
    twin.gdb("break square", "watch total", "continue", last)
    assert (twin.end()["status"], twin.console()) == ("passed", "14")


def test_kill_fails_the_run(twin):
    twin.gdb("break square", "continue", "kill")
    (finding,) = twin.end(1)["findings"]
    assert "killed" in finding["message"] and "square" in finding["message"]
    assert twin.console() == ""


def test_a_spinning_guest_can_be_interrupted(twin):
    interrupt = "python gdb.post_event(lambda: gdb.execute('interrupt'))"  # Ctrl-C, once gdb waits
    text = twin.gdb(
        *("set var spins = 1", "tbreak guest.c:28", "continue", interrupt, "continue"),
        *("backtrace", "set var spins = 0", "continue"),
    )
    assert re.search(r"received signal SIGINT(.*\n)+#0 .*main .*:28\n", text)
    assert twin.end()["status"] == "passed"


def test_an_endless_loop_stops_in_the_debugger_which_can_end_it(twin):
    log = twin.elf.with_name("gdb.log")  # what a target says goes to standard error
    logging = (f"set logging file {log}", "set logging enabled on")
    twin.gdb(*logging, "set var spins = 2", "continue", "backtrace", "set var spins = 0", "continue")
    assert re.search(r"The core polls .* in main(.*\n)+#0 .*main .*:29\n", log.read_text())
    assert twin.end()["status"] == "passed"


def test_an_endless_loop_stops_the_run_once_the_debugger_has_left(twin):
    twin.gdb("set var spins = 2", "tbreak guest.c:29", "continue", "detach")
    assert "endless-loop" in [finding["code"] for finding in twin.end(1)["findings"]]


@pytest.mark.parametrize("seed", SEEDS)
def test_garbage_does_no_harm(twin, seed):
    dice = random.Random(seed)
    numbers = [b"", b"0", b"-1", b"zz", b"41", b"1041", b"70002001", b"fffffffe", b"f" * 16, b"f" * 40]
    with twin.connect() as link:
        link.sendall(dice.randbytes(2000).translate(None, b"$-") + b"$" + b"A" * 100_000 + b"$k#00")
        assert link.recv(1) == b"-"
        for _ in range(200):
            head = dice.choice([b"m", b"p", b"M", b"z", b"X", b"v", b"\xff", b"qXfer:features:read:target.xml:"])
            ask(link, head + b",".join(dice.choices(numbers, k=dice.randint(0, 3))))
        assert ask(link, b"m40000000,4").startswith(b"E")
        assert ask(link, b"M1800000,8:00").startswith(b"E")
        assert ask(link, b"p20") == struct.pack("<I", 0x100_0000).hex().encode()
        assert ask(link, b"c") == b"W00"
    assert (twin.end()["status"], twin.console()) == ("passed", "14")


def test_a_port_in_use_is_refused(twinbed, twin, elf):
    process = twinbed.call("run", "mcu/elf", "--set", f"elf={elf}", "--gdb", twin.port, code=2)
    assert f"127.0.0.1:{twin.port}" in process.stderr and "another port" in process.stderr


@pytest.mark.parametrize("is_connected", [False, True])
def test_ctrl_c_ends_the_wait(twin, is_connected):
    with twin.connect() if is_connected else socket.socket() as link:
        if is_connected:
            assert ask(link, b"?").startswith(b"T")
        twin.process.send_signal(signal.SIGINT)
        assert twin.end(130)["status"] == "interrupted"
