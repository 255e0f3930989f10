"""The loops and the memory accesses of one kernel."""

from __future__ import annotations

from dataclasses import dataclass, field

from . import llvm
from .llvm import Op, Ref, api

PASSES_POINTER_ON = (Op.GEP, Op.BITCAST, Op.ADDRESS_CAST, Op.FREEZE)


@dataclass(eq=False)
class Loop:
    header: Ref
    latch: Ref
    blocks: set[Ref]
    place: str
    hints: dict[str, int | None]
    """Its pragmas, under clang's names."""
    parent: Loop | None = None

    @property
    def unroll(self) -> int:
        return self.hints.get("unroll.disable") or 1


@dataclass
class Access:
    instruction: Ref
    pointer: Ref
    size: Ref
    is_store: bool


@dataclass
class Flow:
    module: Ref
    function: Ref
    order: list[Ref] = field(default_factory=list)
    """The blocks, each after all that lead to it other than around a loop."""
    predecessors: dict[Ref, list[Ref]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self._sort_blocks()
        self.code = {block: llvm.instructions(block) for block in self.order}
        self.instructions = [one for block in self.order for one in self.code[block]]
        self.accesses = [access for one in self.instructions for access in self._accesses_of(one)]
        self.loops = self._find_loops()

    def _sort_blocks(self) -> None:
        entry = api.GetEntryBasicBlock(self.function)
        self.predecessors[entry] = []
        path = [(entry, llvm.successors(entry))]
        while path:
            block, unvisited = path[-1]
            if not unvisited:
                self.order.append(path.pop()[0])
                continue
            following = unvisited.pop()
            if following not in self.predecessors:
                path.append((following, llvm.successors(following)))
            self.predecessors.setdefault(following, []).append(block)
        self.order.reverse()

    def _find_loops(self) -> list[Loop]:
        """Outer loops come before their inner ones."""
        rank = {block: number for number, block in enumerate(self.order)}
        loops: list[Loop] = []
        for header in self.order:
            latches = [block for block in self.predecessors[header] if rank[block] >= rank[header]]
            if not latches:
                continue
            body, unvisited = {header}, list(latches)
            while unvisited:
                if (block := unvisited.pop()) not in body and rank[block] > rank[header]:
                    body.add(block)
                    unvisited += self.predecessors[block]
            parent = next((loop for loop in reversed(loops) if header in loop.blocks), None)
            place, hints = _read_loop_metadata(api.GetBasicBlockTerminator(latches[0]))
            loops.append(Loop(header, latches[0], body, place, hints, parent))
        return loops

    def _accesses_of(self, instruction: Ref) -> list[Access]:
        def of(pointer: Ref, value: Ref, is_store: bool) -> Access:
            size = api.StoreSizeOfType(api.GetModuleDataLayout(self.module), api.TypeOf(value))
            return Access(instruction, pointer, llvm.integer(size, 64), is_store)

        opcode, callee = llvm.opcode(instruction), llvm.callee(instruction)
        given = llvm.operands(instruction)
        if opcode == Op.LOAD:
            return [of(given[0], instruction, False)]
        if opcode == Op.STORE:
            return [of(given[1], given[0], True)]
        if opcode in (Op.ATOMIC_RMW, Op.CMPXCHG):
            return [of(given[0], given[1], True), of(given[0], given[1], False)]
        if callee.startswith(("llvm.memcpy", "llvm.memmove")):
            return [Access(instruction, given[1], given[2], False), Access(instruction, given[0], given[2], True)]
        return [Access(instruction, given[0], given[2], True)] if callee.startswith("llvm.memset") else []


def _read_loop_metadata(latch_end: Ref) -> tuple[str, dict[str, int | None]]:
    place = llvm.place(latch_end)
    hints: dict[str, int | None] = {}
    node = api.GetMetadata(latch_end, llvm.metadata_kind("llvm.loop"))
    lines = []
    entries = llvm.operands(node)[1:] if node else []
    for entry in entries:
        if b"DILocation(" in api.PrintValueToString(entry):
            lines.append(api.DILocationGetLine(api.ValueAsMetadata(entry)))
        elif parts := llvm.operands(entry):
            value = api.ConstIntGetZExtValue(parts[1]) if len(parts) > 1 and api.IsAConstantInt(parts[1]) else None
            hint = llvm.metadata_text(parts[0]).removeprefix("llvm.loop.")
            hints.setdefault(hint, value)
            if hint.endswith(".followup_all"):  # clang nests the hints for what follows each transformation
                entries += llvm.operands(parts[1])[1:]
    return f"{place.rpartition(':')[0]}:{lines[0]}" if lines else place, hints


def objects_behind(pointer: Ref) -> frozenset[Ref]:
    """The arguments and variables that a pointer may point into."""
    found, seen, unvisited = set(), set(), [pointer]
    while unvisited:
        if (value := unvisited.pop()) in seen:
            continue
        seen.add(value)
        opcode = llvm.opcode(value)
        if opcode in PASSES_POINTER_ON:
            unvisited.append(api.GetOperand(value, 0))
        elif opcode in (Op.PHI, Op.SELECT):
            unvisited += llvm.operands(value)[opcode == Op.SELECT :]
        else:
            found.add(value)
    return frozenset(found)


def source_name(variable: Ref, kernel: Ref) -> str:
    """Clang puts the kernel's name before that of a local variable, and inlining puts suffixes behind."""
    return llvm.name(variable).removeprefix(llvm.name(kernel) + ".").split(".")[0]
