"""aoc's command line."""

import contextlib
import os
import re
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from . import program
from .tools import CompileError

PRESETS = Path(__file__).resolve().parents[3] / "platforms" / "presets"
VERSION = "twinbed's stand-in for the Intel(R) FPGA SDK for OpenCL(TM) Offline Compiler, Version 17.1"
USAGE = f"""{VERSION}

usage: aoc [OPTION]... FILE.cl...

  -o FILE                   where the program goes; by default the first source's name with .aocx, here
  -D NAME[=VALUE], -I DIR   as for a C compiler; so are -U, -w, -Werror and OpenCL's -cl-* options
  -board=NAME               the board that it is meant for; -list-boards shows them
  -clock=MHZ, -fmax=MHZ     the kernel clock; by default the board's
  -no-interleaving=default  keeps each buffer in one bank
  -fp-relaxed               lets the terms of a float sum be added in a tree
  -report                   prints each loop's unrolling and initiation interval
  -march=emulator           accepted: a program runs with or without the emulator's variable

The program is native code. Run its host with: twinbed opencl HOST"""

# They steer Quartus or the reports, or change nothing that is modelled.
IGNORED = {
    *("march", "v", "g", "g0", "q", "quiet", "fpc", "ffp-contract", "fp-contract", "profile", "seed", "high-effort"),
    *("fast-compile", "incremental", "fast-emulator", "legacy-emulator", "emulator-channel-depth-model", "save-temps"),
    *(
        "bsp-flow",
        "board-package",
        "const-cache-bytes",
        "parallel",
        "global-ring",
        "duplicate-ring",
        "time",
        "dont-error-if-large-area-est",
    ),
}
TAKES_NEXT_WORD = {"o", "board", "clock", "fmax", "no-interleaving", "seed", "const-cache-bytes", "board-package"}


class UsageError(Exception):
    pass


@dataclass
class Options:
    sources: list[Path] = field(default_factory=list)
    for_clang: list[str] = field(default_factory=list)
    output: Path | None = None
    board: str = ""
    fmax: int = 0
    interleaved: bool = True
    relaxed: bool = False
    report: bool = False


def boards() -> dict[str, str]:
    """From the name of each preset to Intel's name for its board."""
    found = ((path.stem, re.search(r"board_name: (\w+)", path.read_text())) for path in sorted(PRESETS.glob("*.yaml")))
    return {preset: name[1] for preset, name in found if name}


def read_board(name: str) -> str:
    known = boards()
    if name not in {*known, *known.values()}:
        raise UsageError(f"there is no board '{name}'; choose one of {', '.join(known)}, or leave -board out")
    return known.get(name, name)


def read_clock(text: str) -> int:
    number = re.fullmatch(r"(\d+\.?\d*) ?([mg]hz)?", text.lower())
    hertz = float(number[1]) * (1e9 if number[2] == "ghz" else 1e6) if number else 0
    if not 1e6 <= hertz <= 2e9:
        raise UsageError(f"'{text}' is no clock; write one from 1 to 2000 MHz, such as -clock=300MHz")
    return round(hertz)


def next_word(option: str, words: Iterator[str]) -> str:
    if (word := next(words, None)) is None:
        raise UsageError(f"{option} needs a value")
    return word


def take_option(options: Options, word: str, words: Iterator[str]) -> None:
    name, has_value, value = word.lstrip("-").partition("=")
    if name in TAKES_NEXT_WORD and not has_value:
        value = next_word(word, words)
    match name:
        case "o":
            options.output = Path(value)
        case "board":
            options.board = read_board(value)
        case "clock" | "fmax":
            options.fmax = read_clock(value)
        case "no-interleaving":
            options.interleaved = False
        case "fp-relaxed" | "ffp-reassoc" | "ffp-reassociate":
            options.relaxed = True
        case "report":
            options.report = True
        case "c" | "rtl":
            raise UsageError(f"{word} stops before there is a program, which this aoc cannot do; leave it out")
        case _ if name not in IGNORED:
            raise UsageError(f"there is no option {word}; see aoc -help")


def parse(arguments: Sequence[str]) -> Options:
    options, words = Options(), iter(arguments)
    for word in words:
        if word in ("-D", "-I", "-U"):
            options.for_clang.append(word + next_word(word, words))
        elif word in ("-w", "-W", "-Werror") or word.startswith(("-D", "-I", "-U", "-cl-", "-fdebug-prefix-map=")):
            options.for_clang.append("-w" if word == "-W" else word)
            options.relaxed |= word in ("-cl-fast-relaxed-math", "-cl-unsafe-math-optimizations")
        elif word.startswith("-"):
            take_option(options, word, words)
        elif not Path(word).is_file():
            raise UsageError(f"there is no file '{word}'")
        else:
            options.sources.append(Path(word))
    if not options.sources:
        raise UsageError("name a source file; see aoc -help")
    return options


def print_report(kernels: list[program.Description]) -> None:
    for kernel in kernels:
        kind = f"NDRange, {kernel['lanes']} work-items a cycle" if kernel["is_ndrange"] else "single work-item"
        print(f"Kernel {kernel['name']}: {kind}")
        for loop in kernel["loops"]:
            pace = f"II = {loop['ii']}"
            if loop["accumulating_ii"] != loop["ii"]:
                pace += f" ({loop['accumulating_ii']} with float accumulators)"
            if loop["cause"]:
                pace += f", because {loop['cause']}"
            shared = f"{loop['latency']} stages, which the work-items share"
            print(f"  Loop at {loop['place']}: unroll {loop['unroll']}, {shared if kernel['is_ndrange'] else pace}")


def write_whole(file: Path, contents: bytes) -> None:
    """An earlier file stands until the new one is whole."""
    part = file.with_name(f"{file.name}.{os.getpid()}.part")
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
        part.write_bytes(contents)
        part.replace(file)
    except OSError as error:
        raise UsageError(f"cannot write {file} ({error.strerror}); free some space, or choose another -o") from None
    finally:
        with contextlib.suppress(OSError):
            part.unlink()


def compile_program(options: Options) -> None:
    output = options.output or Path(options.sources[0].stem + ".aocx")
    if output.suffix != ".aocx":
        output = Path(f"{output}.aocx")
    try:
        kernels, code, warnings = program.build(options.sources, options.for_clang, options.relaxed)
    except CompileError:
        output.unlink(missing_ok=True)  # a host must not find the last program when the source has changed
        raise
    sys.stderr.write(warnings)
    design = {"board": options.board, "fmax": options.fmax, "interleaved": options.interleaved, "kernels": kernels}
    write_whole(output, program.pack(design, code))
    if options.report:
        print_report(kernels)


def main(arguments: Sequence[str]) -> int:
    asked = {word.lstrip("-") for word in arguments if word.startswith("-")}
    try:
        if asked & {"h", "help", "version"}:
            print(VERSION if "version" in asked else USAGE)
        elif "list-boards" in asked:
            print("Board list:", *(f"  {name}  (--set board={preset})" for preset, name in boards().items()), sep="\n")
        else:
            compile_program(parse(arguments))
        sys.stdout.flush()
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or Python complains as it ends
    except KeyboardInterrupt:
        return 130
    except UsageError as error:
        print(f"aoc: error: {error}", file=sys.stderr)
        return 2
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        print(f"aoc: error: {place}{error.strerror}; check the path, and the free space there", file=sys.stderr)
        return 2
    except CompileError as error:
        print(error, file=sys.stderr)
        return 1
    return 0
