"""Makes a kernel check each access against the object that its pointer came from, and count its loops."""

from typing import NamedTuple

from . import llvm
from .flow import PASSES_POINTER_ON, Flow, Loop, source_name
from .llvm import Op, Ref, api

MOST_ARGUMENTS = MOST_LOOPS = 256  # as in runner/abi.h
EQUAL = 32  # LLVMIntEQ


class Bounds(NamedTuple):
    """Values that the kernel computes beside a pointer."""

    base: Ref
    size: Ref
    number: Ref


class Instrumenter:
    def __init__(self, flow: Flow) -> None:
        self.flow, self.module, self.function = flow, flow.module, flow.function
        self.builder = api.CreateBuilderInContext(llvm.context())
        self.pointer = api.PointerTypeInContext(llvm.context(), 0)
        self.word = api.TypeOf(llvm.integer(0, 64))
        self.unknown = Bounds(api.ConstNull(self.pointer), llvm.integer(0, 64), llvm.integer(-1))
        self.known: dict[Ref, Bounds] = {}
        self.arrays: list[str] = []
        """The names of the objects that are no buffers."""
        self.places: dict[str, int] = {}

    def run(self) -> None:
        for access in self.flow.accesses:
            bounds = self._bounds_of(access.pointer)
            place = self.places.setdefault(llvm.place(access.instruction), len(self.places))
            details = [access.pointer, access.size, llvm.integer(access.is_store), llvm.integer(place)]
            self._call(access.instruction, "twinbed_access", api.VoidTypeInContext(llvm.context()), *bounds, *details)
        for number, loop in enumerate(self.flow.loops):
            self._count(number, loop)
        for instruction in self.flow.instructions:
            if llvm.opcode(instruction) in (Op.UDIV, Op.SDIV, Op.UREM, Op.SREM):
                self._allow_any_division(instruction)
            elif llvm.opcode(instruction) == Op.GEP:
                api.SetIsInBounds(instruction, 0)  # or the optimiser may assume what is to be checked

    def _before(self, instruction: Ref) -> Ref:
        api.PositionBuilderBefore(self.builder, instruction)
        return Ref(self.builder)

    def _call(self, before: Ref, name: str, returns: Ref, *arguments: Ref) -> Ref:
        kind = api.FunctionType(returns, llvm.array([api.TypeOf(one) for one in arguments]), len(arguments), 0)
        function = llvm.declare(self.module, name, kind)
        return Ref(api.BuildCall2(self._before(before), kind, function, llvm.array(arguments), len(arguments), b""))

    def _array(self, variable: Ref, kind: Ref) -> Bounds:
        self.arrays.append(source_name(variable, self.function))
        size = llvm.integer(llvm.size_of(self.module, kind), 64)
        return Bounds(variable, size, llvm.integer(MOST_ARGUMENTS + len(self.arrays) - 1))

    def _bounds_of(self, pointer: Ref) -> Bounds:
        while llvm.opcode(pointer) in PASSES_POINTER_ON:
            pointer = api.GetOperand(pointer, 0)
        if pointer not in self.known:
            self.known[pointer] = self._work_out_bounds(pointer)
        return self.known[pointer]

    def _work_out_bounds(self, pointer: Ref) -> Bounds:
        if api.IsAArgument(pointer):
            number = llvm.parameters(self.function).index(pointer)
            if by_value := llvm.byval_attribute(self.function, number):
                return self._array(pointer, api.GetTypeAttributeValue(by_value))
            size = self._call(self.flow.instructions[0], "twinbed_size_of", self.word, llvm.integer(number))
            return Bounds(pointer, size, llvm.integer(number))
        if api.IsAGlobalVariable(pointer):
            return self._array(pointer, api.GlobalGetValueType(pointer))
        opcode = api.GetInstructionOpcode(pointer)
        if opcode == Op.ALLOCA:
            return self._array(pointer, api.GetAllocatedType(pointer))
        if opcode == Op.SELECT:
            condition, *choices = llvm.operands(pointer)
            pairs = list(zip(*map(self._bounds_of, choices), strict=True))
            return Bounds(*(api.BuildSelect(self._before(pointer), condition, *pair, b"") for pair in pairs))
        if opcode != Op.PHI:
            return self.unknown
        merged = Bounds(*(api.BuildPhi(self._before(pointer), api.TypeOf(part), b"") for part in self.unknown))
        self.known[pointer] = merged
        for value, block in llvm.incoming(pointer):
            for phi, part in zip(merged, self._bounds_of(value), strict=True):
                api.AddIncoming(phi, llvm.array([part]), llvm.array([block]), 1)
        return merged

    def _count(self, number: int, loop: Loop) -> None:
        done = api.BuildPhi(self._before(api.GetFirstInstruction(loop.header)), self.word, b"")
        end = api.GetBasicBlockTerminator(loop.header)
        more = self._call(end, "twinbed_iterate", self.word, llvm.integer(number), done, llvm.integer(loop.unroll, 64))
        for block in self.flow.predecessors[loop.header]:
            value = more if block in loop.blocks else llvm.integer(0, 64)
            api.AddIncoming(done, llvm.array([value]), llvm.array([block]), 1)

    def _allow_any_division(self, division: Ref) -> None:
        """OpenCL gives x / 0 and INT_MIN / -1 some value, where the processor would trap. They divide by 1 instead."""
        dividend, divisor = llvm.operands(division)
        builder, kind = self._before(division), api.TypeOf(divisor)
        minus_one = api.ConstAllOnes(kind)
        one = api.BuildNeg(builder, minus_one, b"")
        traps = api.BuildICmp(builder, EQUAL, divisor, api.ConstNull(kind), b"")
        if llvm.opcode(division) in (Op.SDIV, Op.SREM):
            least = api.BuildNot(builder, api.BuildLShr(builder, minus_one, one, b""), b"")
            both = [api.BuildICmp(builder, EQUAL, *pair, b"") for pair in ((dividend, least), (divisor, minus_one))]
            traps = api.BuildOr(builder, traps, api.BuildAnd(builder, *both, b""), b"")
        api.SetOperand(division, 1, api.BuildSelect(builder, traps, one, divisor, b""))

    def add_entry(self, name: str) -> None:
        """Adds `void name(void** arguments)`, which calls the kernel with the values that these point to."""
        kind = api.FunctionType(api.VoidTypeInContext(llvm.context()), llvm.array([self.pointer]), 1, 0)
        entry = api.AddFunction(self.module, name.encode(), kind)
        api.PositionBuilderAtEnd(self.builder, api.AppendBasicBlockInContext(llvm.context(), entry, b""))
        values = []
        for number, parameter in enumerate(llvm.parameters(self.function)):
            index = llvm.array([llvm.integer(number)])
            slot = api.BuildGEP2(self.builder, self.pointer, api.GetParam(entry, 0), index, 1, b"")
            value = api.BuildLoad2(self.builder, self.pointer, slot, b"")
            if not llvm.byval_attribute(self.function, number):
                value = api.BuildLoad2(self.builder, api.TypeOf(parameter), value, b"")
            values.append(value)
        kind = api.GlobalGetValueType(self.function)
        call = api.BuildCall2(self.builder, kind, self.function, llvm.array(values), len(values), b"")
        api.SetInstructionCallConv(call, llvm.SPIR_KERNEL)
        for number in range(len(values)):
            if by_value := llvm.byval_attribute(self.function, number):
                api.AddCallSiteAttribute(call, number + 1, by_value)
        api.BuildRetVoid(self.builder)
