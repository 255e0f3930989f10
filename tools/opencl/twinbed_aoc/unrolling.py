"""Inlines every call, and unrolls the loops that their pragmas unroll completely."""

import ctypes

from . import llvm
from .flow import Flow, Loop
from .frontend import is_kernel
from .llvm import Op, Ref, api

# Each but the first begins with sroa, which turns arrays into registers.
STAGES = (
    "always-inline",
    "function(sroa,early-cse,simplifycfg,loop(loop-rotate),loop(loop-unroll-full),instsimplify,simplifycfg)",
    "function(sroa,loop(loop-rotate),loop(loop-unroll-full))",
    "function(sroa,early-cse,adce,simplifycfg,loop-simplify),globaldce",
)
LARGEST_LOOP = 200_000  # instructions, once it is unrolled
DEEPEST_NEST = 8

# The C interface cannot make the node that a loop's hints need, since that refers to itself.
FULL_HINT = b"""
!twinbed.full = !{!999999998}
!999999998 = distinct !{!999999998, !999999999}
!999999999 = !{!"llvm.loop.unroll.full"}
"""


def prepare(assembly: bytes) -> bytes:
    """A loop that is unrolled in part stays a loop, and keeps its factor for the schedule."""
    return assembly.replace(b'!"llvm.loop.unroll.count"', b'!"llvm.loop.unroll.disable"') + FULL_HINT


def _fold(builder: Ref, value: Ref, known: dict[Ref, Ref]) -> Ref | None:
    """The constant that an integer has, given those of some variables."""
    if api.IsAConstantInt(value) or value in known:
        return known.get(value, value)
    opcode = llvm.opcode(value)
    if opcode not in (Op.ICMP, *llvm.INTEGER_OPERATIONS, *llvm.INTEGER_CASTS):
        return None
    given = [_fold(builder, one, known) for one in llvm.operands(value)]
    if not all(given):
        return None
    if opcode == Op.ICMP:
        return Ref(api.BuildICmp(builder, api.GetICmpPredicate(value), *given, b""))
    if opcode in llvm.INTEGER_CASTS:
        return Ref(api.BuildCast(builder, opcode, *given, api.TypeOf(value), b""))
    return Ref(api.BuildBinOp(builder, opcode, *given, b""))


def _is_covered_by_its_factor(flow: Flow, loop: Loop) -> bool:
    """Whether the loop's counter ends it within one trip, as in `#pragma unroll 8` over eight taps."""
    end = api.GetBasicBlockTerminator(loop.latch)
    if not api.IsABranchInst(end) or api.GetNumSuccessors(end) != 2:
        return False
    builder = api.CreateBuilderInContext(llvm.context())
    phis = [one for one in flow.code[loop.header] if llvm.opcode(one) == Op.PHI]
    known: dict[Ref, Ref] = {}
    for turn in range(loop.unroll):
        arriving = {
            phi: one for phi in phis for one, block in llvm.incoming(phi) if (block in loop.blocks) == (turn > 0)
        }
        known = {phi: constant for phi, one in arriving.items() if (constant := _fold(builder, one, known))}
        condition = _fold(builder, api.GetCondition(end), known)
        if not condition or not api.IsAConstantInt(condition):
            return False
        if api.GetSuccessor(end, 1 - api.ConstIntGetZExtValue(condition)) != loop.header:
            return True
    return False


def _is_accessed(address: Ref) -> bool:
    """One that only marks an array's end is not."""
    return any(
        llvm.opcode(user) == Op.LOAD
        or (llvm.opcode(user) == Op.STORE and api.GetOperand(user, 1) == address)
        or (llvm.opcode(user) == Op.GEP and _is_accessed(user))
        for user in llvm.users(address)
    )


def _has_bad_index(address: Ref) -> bool:
    """Whether it is array[constant], outside the array."""
    if api.GetInstructionOpcode(address) != Op.GEP or api.GetNumOperands(address) != 3:
        return False
    kind, index = api.GetGEPSourceElementType(address), api.GetOperand(address, 2)
    if api.GetTypeKind(kind) != llvm.ARRAY_TYPE or not api.IsAConstantInt(index):
        return False
    return api.ConstIntGetZExtValue(index) >= api.GetArrayLength(kind) and _is_accessed(address)


def _hide_bad_indices(module: Ref) -> None:
    """LLVM would drop the access, as in a shift register that is one too short. Hidden, it is checked when it runs."""
    builder, word = api.CreateBuilderInContext(llvm.context()), api.TypeOf(llvm.integer(0, 64))
    kind = api.FunctionType(word, llvm.array([word]), 1, 0)
    code = [one for function in llvm.functions(module) for b in llvm.blocks(function) for one in llvm.instructions(b)]
    for address in filter(_has_bad_index, code):
        api.PositionBuilderBefore(builder, address)
        index = llvm.array([api.BuildSExtOrBitCast(builder, api.GetOperand(address, 2), word, b"")])
        hide = llvm.declare(module, "twinbed_hide", kind)
        api.SetOperand(address, 2, api.BuildCall2(builder, kind, hide, index, 1, b""))


def shape(module: Ref) -> None:
    for function in llvm.functions(module):
        if not api.IsDeclaration(function):
            llvm.inline_always(function)
            api.SetLinkage(function, llvm.EXTERNAL if is_kernel(function) else llvm.INTERNAL)
    words = [b"aoc", f"-pragma-unroll-threshold={LARGEST_LOOP}".encode()]
    api.ParseCommandLineOptions(len(words), (ctypes.c_char_p * len(words))(*words), b"")
    full = llvm.array([0])
    api.GetNamedMetadataOperands(module, b"twinbed.full", full)
    # Unrolling a loop may fix the length of those inside it.
    for _ in range(DEEPEST_NEST):
        for passes in STAGES:
            _hide_bad_indices(module)
            llvm.run_passes(module, passes)
        flows = [Flow(module, kernel) for kernel in llvm.functions(module) if is_kernel(kernel)]
        covered = [
            one for flow in flows for one in flow.loops if one.unroll > 1 and _is_covered_by_its_factor(flow, one)
        ]
        if not covered:
            return
        for loop in covered:
            api.SetMetadata(api.GetBasicBlockTerminator(loop.latch), llvm.metadata_kind("llvm.loop"), full[0])
