"""Compiles a whole program, and describes its kernels for the ICD."""

import json
import math
import re
import tempfile
import zlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from . import frontend, llvm, unrolling
from .flow import Flow, objects_behind
from .instrument import MOST_ARGUMENTS, MOST_LOOPS, Instrumenter
from .llvm import Op, Ref, api
from .schedule import Scheduler
from .tools import CompileError, run_clang

MAGIC = b"TWINBED-AOCX 1\n"
SPACES = ("private", "global", "constant", "local")  # in the order of kernel_arg_addr_space
BARRIERS = {"barrier", "work_group_barrier", "twinbed_wait_group_events"}
WORK_ITEM_IDS = {"get_global_id", "get_local_id", "get_group_id"}
LONGEST_OPTIMIZED = 1500  # instructions; a line buffer of 2,000 registers would keep the optimiser busy for long

Description = dict[str, Any]


def _describe_arguments(module: Ref, kernel: Ref) -> list[Description]:
    columns = ("name", "type", "type_qual", "addr_space")
    rows = zip(*(llvm.function_metadata(kernel, f"kernel_arg_{column}") for column in columns), strict=True)
    arguments = []
    for number, (name, kind, qualifiers, space) in enumerate(rows):
        by_value = llvm.byval_attribute(kernel, number)
        passed = api.GetTypeAttributeValue(by_value) if by_value else api.TypeOf(api.GetParam(kernel, number))
        texts = dict(
            zip(("name", "type", "qualifiers"), map(llvm.metadata_text, (name, kind, qualifiers)), strict=True)
        )
        arguments.append(
            {**texts, "space": SPACES[api.ConstIntGetZExtValue(space)], "size": llvm.size_of(module, passed)}
        )
    return arguments


def _lanes(module: Ref, kernel: Ref) -> int:
    """The product of num_simd_work_items and num_compute_units."""
    annotations = api.GetNamedGlobal(module, b"llvm.global.annotations")
    lanes = 1
    for entry in llvm.operands(api.GetInitializer(annotations)) if annotations else []:
        function, label, _file, _line, values = llvm.operands(entry)
        if function == kernel and llvm.constant_text(label) == "lanes":
            lanes *= math.prod(map(api.ConstIntGetZExtValue, llvm.operands(api.GetInitializer(values))))
    return max(lanes, 1)


def _check(flow: Flow) -> None:
    name = llvm.name(flow.function)
    if len(flow.loops) > MOST_LOOPS or api.CountParams(flow.function) > MOST_ARGUMENTS:
        raise CompileError(
            f"aoc: error: {name} has more than {MOST_LOOPS} loops or arguments; split it, or unroll less"
        )
    for instruction in flow.instructions:
        if not (callee := llvm.callee(instruction)):
            continue
        if not api.IsDeclaration(api.GetCalledValue(instruction)):
            raise CompileError(f"{llvm.place(instruction)}: error: '{callee}' is recursive, which OpenCL forbids")
        if not callee.startswith(("_Z", "llvm.", "twinbed_")) and callee != "printf":
            raise CompileError(f"{llvm.place(instruction)}: error: '{callee}' is declared, but not defined")


def _memory_on_chip(flow: Flow) -> tuple[int, int]:
    """The bytes of private and of local variables."""
    private = [api.GetAllocatedType(one) for one in flow.instructions if llvm.opcode(one) == Op.ALLOCA]
    reached = {variable for access in flow.accesses for variable in objects_behind(access.pointer)}
    local = [
        api.GlobalGetValueType(one) for one in reached if api.IsAGlobalVariable(one) and not api.IsGlobalConstant(one)
    ]
    return sum(llvm.size_of(flow.module, one) for one in private), sum(llvm.size_of(flow.module, one) for one in local)


def _prepare_kernel(module: Ref, kernel: Ref, number: int, relaxed: bool, warnings: list[str]) -> Description:
    flow = Flow(module, kernel)
    _check(flow)
    arguments = _describe_arguments(module, kernel)
    pairs = zip(llvm.parameters(kernel), arguments, strict=True)
    buffers = {parameter for parameter, argument in pairs if argument["space"] == "global"}
    called = {frontend.plain_name(llvm.callee(one)) for one in flow.instructions}
    required = [api.ConstIntGetZExtValue(one) for one in llvm.function_metadata(kernel, "reqd_work_group_size")]
    private_bytes, local_bytes = _memory_on_chip(flow)
    for loop in flow.loops:
        if loop.hints.keys() & {"unroll.enable", "unroll.full"}:
            warnings.append(f"{loop.place}: warning: the loop is not unrolled, as its length is unknown or too great\n")
    description = {
        "name": llvm.name(kernel),
        "arguments": arguments,
        # The library's asynchronous copies ask for the id too, which does not make a kernel one of many work-items.
        "is_ndrange": bool(called & WORK_ITEM_IDS)
        and called & (WORK_ITEM_IDS | BARRIERS) != {"get_local_id", "twinbed_wait_group_events"},
        "has_barriers": bool(called & BARRIERS),
        "lanes": _lanes(module, kernel),
        "required_size": required or [0, 0, 0],
        "private_bytes": private_bytes,
        "local_bytes": local_bytes,
        "loops": [Scheduler(flow, loop, buffers.__contains__, relaxed).describe() for loop in flow.loops],
    }
    instrumenter = Instrumenter(flow)
    instrumenter.run()
    instrumenter.add_entry(f"twinbed_entry_{number}")
    return {**description, "arrays": instrumenter.arrays, "places": list(instrumenter.places)}


def _generate_code(module: Ref, optimization: str) -> bytes:
    for function in llvm.functions(module):
        if not api.IsDeclaration(function) and not llvm.name(function).startswith("twinbed_entry_"):
            api.SetLinkage(function, llvm.INTERNAL)
    with tempfile.TemporaryDirectory(prefix="aoc-") as folder:
        bitcode, library = Path(folder, "program.bc"), Path(folder, "program.so")
        bitcode.write_bytes(llvm.bitcode(module))
        try:
            run_clang(
                optimization,
                "-w",
                "-fPIC",
                "-shared",
                "-s",
                "-Wl,--no-undefined,-Bsymbolic",
                bitcode,
                "-lm",
                "-o",
                library,
            )
        except CompileError as error:
            missing = ", ".join(sorted(set(re.findall(r"undefined reference to `(?:_cl_)?(\w+)", str(error)))))
            raise CompileError(f"aoc: error: twinbed's aoc does not support {missing}" if missing else error) from None
        return library.read_bytes()


def build(sources: Sequence[Path], options: Sequence[str], relaxed: bool) -> tuple[list[Description], bytes, str]:
    """Returns the kernels, their code, and the warnings."""
    assembly, first_warnings = frontend.translate(sources, options)
    module, warnings = llvm.parse(unrolling.prepare(assembly)), [first_warnings]
    library = frontend.Library(module)
    library.link_those_that_reach_memory()
    unrolling.shape(module)
    functions = list(filter(frontend.is_kernel, llvm.functions(module)))
    if not functions:
        raise CompileError(f"{sources[0]}: error: there is no kernel; mark a function with __kernel")
    longest = max(sum(len(llvm.instructions(block)) for block in llvm.blocks(one)) for one in functions)
    kernels = [_prepare_kernel(module, one, number, relaxed, warnings) for number, one in enumerate(functions)]
    # Work-items share these across barriers, which the optimiser must not see through.
    for variable in llvm.variables(module):
        if not api.IsGlobalConstant(variable) and api.GetLinkage(variable) == llvm.INTERNAL:
            api.SetLinkage(variable, llvm.EXTERNAL)
    api.StripModuleDebugInfo(module)
    library.link_the_rest()
    return kernels, _generate_code(module, "-O2" if longest < LONGEST_OPTIMIZED else "-O0"), "".join(warnings)


def pack(description: Description, code: bytes) -> bytes:
    """An .aocx: the magic line, a line with the CRC-32 of all that follows, a line of JSON, and a shared library."""
    contents = json.dumps(description).encode() + b"\n" + code
    return MAGIC + b"%08x\n" % zlib.crc32(contents) + contents
