"""The semihosting calls by Arm's specification, and the folder that bounds a guest's files."""

import errno

import pytest
from guests import build, console, on_qemu, run, words

OPEN, CLOSE, WRITE, READ, READC, ISERROR, ISTTY, SEEK = 0x01, 0x02, 0x05, 0x06, 0x07, 0x08, 0x09, 0x0A
FLEN, TMPNAM, REMOVE, RENAME, CLOCK, TIME, SYSTEM, ERRNO = 0x0C, 0x0D, 0x0E, 0x0F, 0x10, 0x11, 0x12, 0x13
GET_CMDLINE, HEAPINFO, ELAPSED, TICKFREQ = 0x15, 0x16, 0x30, 0x31
READING, WRITING, APPENDING = 1, 5, 9
FAILED = 0xFFFF_FFFF


class Calls:
    """A guest that keeps the result of each call, and ends with the 16 bytes of its buffer."""

    def __init__(self):
        self.body = ""
        self.data = ".data; .balign 4\nbuffer: .zero 16\n"

    def text(self, text):
        label = f"text{len(self.data)}"
        self.data += f"{label}: .byte {', '.join(map(str, str(text).encode()))}, 0\n"
        return label, len(str(text))

    def ask(self, operation, *block):
        self.body += f"ask {operation}, {', '.join(map(str, block or [0]))}; keep a0\n"

    def open(self, name, mode):
        label, size = self.text(name)
        self.body += f"ask {OPEN}, {label}, {mode}, {size}; mv s0, a0; sltz a0, a0; keep a0\n"

    def on_file(self, operation, *block):
        """On the file that was opened last."""
        self.body += f".data\n7: .word {', '.join(map(str, (0, *block)))}\n.text\n"
        self.body += f"la a1, 7b; sw s0, (a1); semihost {operation}; keep a0\n"

    def build(self, twinbed):
        body = self.body + "la a0, buffer; .irp at, 0, 4, 8, 12; lw t0, \\at(a0); keep t0; .endr"
        return build(twinbed.folder, body, self.data, "virt")

    def run(self, twinbed, **settings):
        self.result = run(twinbed, self.build(twinbed), settings)
        printed = console(self.result)
        return words(printed[:-16]), printed[-16:].rstrip(b"\0")


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "inside/deeper").mkdir(parents=True)
    return tmp_path / "inside"


def test_files_behave_as_on_qemu(twinbed, folder, monkeypatch):
    calls = Calls()
    for mode, text in [(WRITING, "lost"), (WRITING, "ab\0\r\n")]:
        calls.open("deeper/one", mode)
        calls.on_file(WRITE, *calls.text(text))
        calls.on_file(CLOSE)
    calls.ask(RENAME, *calls.text("deeper/one"), *calls.text("two"))
    calls.open("deeper/one", READING)
    calls.ask(ERRNO)
    calls.open("two", READING)
    for call in [(FLEN,), (ISTTY,), (SEEK, 1), (READ, "buffer", 16), (READ, "buffer", 16), (CLOSE,), (CLOSE,)]:
        calls.on_file(*call)
    calls.ask(REMOVE, *calls.text("two"))
    calls.ask(REMOVE, *calls.text("two"))
    expected = [0] * 7 + [1, errno.ENOENT, 0, 5, 0, 0, 12, 16, 0, FAILED, 0, FAILED]
    assert calls.run(twinbed, folder=folder) == (expected, b"b\0\r\n")
    monkeypatch.chdir(folder)
    assert on_qemu(calls.build(twinbed)) == console(calls.result)


def test_a_file_is_appended_to(twinbed, folder):
    (folder / "log").write_text("old ")
    calls = Calls()
    calls.open("log", APPENDING)
    calls.on_file(WRITE, *calls.text("new"))
    calls.run(twinbed, folder=folder)
    assert (folder / "log").read_text() == "old new"


def test_the_standard_streams(twinbed):
    (twinbed.folder / "input").write_bytes(b"\xffa\0\r\nb")
    calls = Calls()
    for mode in (0, 3, 4, 7, 8, 11):
        calls.ask(OPEN, calls.text(":tt")[0], mode, 3)
    for call in [(ISTTY, 1), (READC,), (READ, 0, "buffer", 16), (READ, 0, "buffer", 16), (ISERROR, -1), (ISERROR, 0)]:
        calls.ask(*call)
    assert calls.run(twinbed, input="input") == ([0, 0, 1, 1, 2, 2, 1, 0xFF, 11, 16, 1, 0], b"a\0\r\nb")


def test_the_clocks_tell_simulated_time(twinbed):
    calls = Calls()
    calls.body = "li t0, 12500; 1: addi t0, t0, -1; bnez t0, 1b\n"  # 2.5 s at 10 kHz
    for operation in (CLOCK, TIME, TICKFREQ):
        calls.ask(operation)
    calls.body += f"la a1, buffer; semihost {ELAPSED}; csrr a0, cycle; keep a0\n"
    (*answers, cycle), ticks = calls.run(twinbed, **{"mcu.clock": "10 kHz"})
    assert answers == [250, 2, 10_000]
    assert cycle - int.from_bytes(ticks, "little") in (1, 2)


def test_the_command_line_and_a_temporary_name(twinbed, folder):
    calls = Calls()
    calls.ask(GET_CMDLINE, "buffer", 4)
    calls.ask(GET_CMDLINE, "buffer", 16)
    assert calls.run(twinbed, args="a b") == ([FAILED, 0], b"guest0.elf a b")
    calls = Calls()
    calls.ask(TMPNAM, "buffer", 7, 16)
    name = calls.run(twinbed)[1].decode()
    calls.open(name, WRITING)
    calls.run(twinbed, folder=folder)
    assert (folder / name).is_file()


def test_a_command_is_not_run_and_a_wild_pointer_is_reported(twinbed, folder):
    calls = Calls()
    calls.ask(SYSTEM, *calls.text("touch ran"))
    calls.ask(WRITE, 1, 0x5000_0000, 4)
    calls.ask(WRITE, 1, "buffer", -1)
    calls.ask(HEAPINFO, "buffer")
    assert calls.run(twinbed, folder=folder) == ([FAILED, FAILED, FAILED, 0], b"")
    assert calls.result.codes == {"unserved-call", "bad-call"}
    assert not list(twinbed.folder.rglob("ran"))


@pytest.mark.parametrize("name", ["{}/outside", "../outside", "deeper/../../outside", "link", "up/outside", "dangling"])
def test_nothing_outside_the_folder_is_reached(twinbed, folder, name):
    outside = twinbed.folder / "outside"
    outside.write_text("secret")
    (folder / "own").write_text("own")
    for link, target in {"link": outside, "up": "..", "dangling": "../absent"}.items():
        (folder / link).symlink_to(target)
    calls, name = Calls(), name.format(twinbed.folder)
    for mode in (READING, WRITING, APPENDING):
        calls.open(name, mode)
    calls.ask(REMOVE, *calls.text(name))
    calls.ask(RENAME, *calls.text(name), *calls.text("taken"))
    calls.ask(RENAME, *calls.text("own"), *calls.text(name))
    assert calls.run(twinbed, folder=folder)[0] == [1, 1, 1, FAILED, FAILED, FAILED]
    assert name in calls.result.finding("file-denied")["message"]
    assert outside.read_text() == "secret" and not (twinbed.folder / "absent").exists()


def test_without_a_folder_there_are_no_files(twinbed):
    (twinbed.folder / "near").write_text("secret")
    calls = Calls()
    calls.open("near", READING)
    calls.open("new", WRITING)
    assert calls.run(twinbed)[0] == [1, 1]
    assert "folder" in calls.result.finding("file-denied")["message"]
    assert not list(twinbed.folder.rglob("new"))
