"""The little that aoc needs of LLVM's C interface. The library comes with clang, so nothing has to be built."""

import ctypes
import functools
from collections.abc import Iterator, Sequence
from enum import IntEnum
from typing import Any

from .tools import INSTALL, CompileError, clang_release

Ref = int
"""A pointer to a module, a value, a block or a type."""

# Functions that are not listed return a pointer, or nothing.
_RETURNS: dict[Any, str] = {
    ctypes.c_int: "ParseIRInContext GetBitcodeModuleInContext2 LinkModules2 IsDeclaration GetInstructionOpcode "
    "GetICmpPredicate GetArrayLength "
    "GetNumOperands GetNumSuccessors GetTypeKind GetDebugLocLine DILocationGetLine GetMDKindIDInContext "
    "GetEnumAttributeKindForName GetFunctionCallConv CountParams IsGlobalConstant GetConstOpcode GetLinkage",
    ctypes.c_ulonglong: "ConstIntGetZExtValue StoreSizeOfType ABISizeOfType GetBufferSize",
    ctypes.c_char_p: "GetValueName GetErrorMessage PrintModuleToString PrintValueToString",
}


class Op(IntEnum):
    """LLVMOpcode."""

    FADD, FSUB, MUL, FMUL, UDIV, SDIV, FDIV, UREM, SREM, FREM = 9, 11, 12, 13, 14, 15, 16, 17, 18, 19
    ALLOCA, LOAD, STORE, GEP, FPTOUI, FPTOSI, UITOFP, SITOFP = 26, 27, 28, 29, 33, 34, 35, 36
    BITCAST, FCMP, PHI, CALL, SELECT, CMPXCHG, ATOMIC_RMW, ADDRESS_CAST, FREEZE = 41, 43, 44, 45, 46, 56, 57, 60, 68
    LSHR, ASHR, AND, ICMP = 21, 22, 23, 42


INTEGER_OPERATIONS = (8, 10, 12, 14, 15, 17, 18, *range(20, 26))
INTEGER_CASTS = (30, 31, 32)
DOUBLE_TYPE, ARRAY_TYPE, POINTER_TYPE, VECTOR_TYPE = 3, 11, 12, 13
EXTERNAL, LINK_ONCE, INTERNAL = 0, 3, 8
SPIR_KERNEL = 76
WHOLE_FUNCTION = 0xFFFF_FFFF


@functools.cache
def _library() -> ctypes.CDLL:
    release = clang_release()
    try:
        return ctypes.CDLL(f"libLLVM-{release}.so.1" if release < 18 else f"libLLVM-{release}.so")
    except OSError as error:
        raise CompileError(f"aoc: error: {error}; {INSTALL}") from None


class _Api:
    """`api.GetOperand(value, 0)` calls LLVMGetOperand. Integers are passed in whole registers."""

    def __getattr__(self, name: str) -> Any:
        function = getattr(_library(), "LLVM" + name)
        function.restype = next((kind for kind, names in _RETURNS.items() if name in names.split()), ctypes.c_void_p)

        def call(*arguments: Any) -> Any:
            return function(*(ctypes.c_void_p(one) if isinstance(one, int) else one for one in arguments))

        setattr(self, name, call)
        return call


api = _Api()


@functools.cache
def context() -> Ref:
    return Ref(api.ContextCreate())


def array(refs: Sequence[Ref]) -> Any:
    return (ctypes.c_void_p * len(refs))(*refs)


def _buffer(data: bytes) -> Ref:
    return Ref(api.CreateMemoryBufferWithMemoryRangeCopy(data, len(data), b"aoc"))


def parse(data: bytes) -> Ref:
    module, message = ctypes.c_void_p(), ctypes.c_char_p()
    if api.ParseIRInContext(context(), _buffer(data), ctypes.byref(module), ctypes.byref(message)):
        raise CompileError(f"aoc: error: LLVM cannot read what clang wrote: {message.value!r}")
    return module.value or 0


def open_lazily(bitcode: bytes) -> Ref:
    module = ctypes.c_void_p()
    api.GetBitcodeModuleInContext2(context(), _buffer(bitcode), ctypes.byref(module))
    return module.value or 0


def run_passes(module: Ref, passes: str) -> None:
    if error := api.RunPasses(module, passes.encode(), None, api.CreatePassBuilderOptions()):
        raise CompileError(f"aoc: error: {api.GetErrorMessage(error).decode()}")


def declare(module: Ref, function: str, kind: Ref) -> Ref:
    return Ref(api.GetNamedFunction(module, function.encode()) or api.AddFunction(module, function.encode(), kind))


def _chain(kind: str, owner: Ref) -> Iterator[Ref]:
    item, following = getattr(api, "GetFirst" + kind)(owner), getattr(api, "GetNext" + kind)
    while item:
        yield item
        item = following(item)


def functions(module: Ref) -> list[Ref]:
    return list(_chain("Function", module))


def variables(module: Ref) -> list[Ref]:
    return list(_chain("Global", module))


def parameters(function: Ref) -> list[Ref]:
    return list(_chain("Param", function))


def blocks(function: Ref) -> list[Ref]:
    return list(_chain("BasicBlock", function))


def instructions(block: Ref) -> list[Ref]:
    return list(_chain("Instruction", block))


def successors(block: Ref) -> list[Ref]:
    end = api.GetBasicBlockTerminator(block)
    return [api.GetSuccessor(end, number) for number in range(api.GetNumSuccessors(end))]


def operands(value: Ref) -> list[Ref]:
    return [api.GetOperand(value, number) for number in range(api.GetNumOperands(value))]


def users(value: Ref) -> list[Ref]:
    return [api.GetUser(use) for use in _chain("Use", value)]


def incoming(phi: Ref) -> list[tuple[Ref, Ref]]:
    """Its values, each with the block that it comes from."""
    return [(value, api.GetIncomingBlock(phi, number)) for number, value in enumerate(operands(phi))]


def opcode(value: Ref) -> int:
    return int(api.GetConstOpcode(value) if api.IsAConstantExpr(value) else api.GetInstructionOpcode(value))


def name(value: Ref) -> str:
    return str(api.GetValueName(value).decode(errors="replace"))


def callee(value: Ref) -> str:
    """Empty if the value is no call."""
    return name(api.GetCalledValue(value)) if opcode(value) == Op.CALL else ""


def is_pointer(value: Ref) -> bool:
    return bool(api.GetTypeKind(api.TypeOf(value)) == POINTER_TYPE)


def is_double(value: Ref) -> bool:
    kind = api.TypeOf(value)
    return bool(
        api.GetTypeKind(api.GetElementType(kind) if api.GetTypeKind(kind) == VECTOR_TYPE else kind) == DOUBLE_TYPE
    )


def _sized_text(getter: Any, value: Ref) -> str:
    length = ctypes.c_size_t()
    text = getter(value, ctypes.byref(length))
    return ctypes.string_at(text, length.value).decode(errors="replace") if text else ""


def metadata_text(value: Ref) -> str:
    return _sized_text(api.GetMDString, value)


def constant_text(variable: Ref) -> str:
    return _sized_text(api.GetAsString, api.GetInitializer(variable)).rstrip("\0")


def metadata_kind(kind: str) -> int:
    return int(api.GetMDKindIDInContext(context(), kind.encode(), len(kind)))


def function_metadata(function: Ref, kind: str) -> list[Ref]:
    count = ctypes.c_size_t()
    entries = api.GlobalCopyAllMetadata(function, ctypes.byref(count))
    for number in range(count.value):
        if (api.ValueMetadataEntriesGetKind(entries, number) or 0) & 0xFFFF_FFFF == metadata_kind(kind):
            return operands(api.MetadataAsValue(context(), api.ValueMetadataEntriesGetMetadata(entries, number)))
    return []


def place(instruction: Ref) -> str:
    """Its file and line."""
    return f"{_sized_text(api.GetDebugLocFilename, instruction)}:{api.GetDebugLocLine(instruction)}"


def attribute_kind(attribute: str) -> int:
    return int(api.GetEnumAttributeKindForName(attribute.encode(), len(attribute)))


def inline_always(function: Ref) -> None:
    for hindrance in ("noinline", "optnone"):
        api.RemoveEnumAttributeAtIndex(function, WHOLE_FUNCTION, attribute_kind(hindrance))
    always = api.CreateEnumAttribute(context(), attribute_kind("alwaysinline"), 0)
    api.AddAttributeAtIndex(function, WHOLE_FUNCTION, always)


def byval_attribute(function: Ref, number: int) -> Ref | None:
    """Set on a pointer parameter that stands for a value, such as a struct."""
    return api.GetEnumAttributeAtIndex(function, number + 1, attribute_kind("byval"))  # type: ignore[no-any-return]


def size_of(module: Ref, kind: Ref) -> int:
    return int(api.ABISizeOfType(api.GetModuleDataLayout(module), kind))


def integer(value: int, bits: int = 32) -> Ref:
    return Ref(api.ConstInt(api.IntTypeInContext(context(), bits), value % 2**bits, 0))


def bitcode(module: Ref) -> bytes:
    """LLVM would end the process if it wrote the file itself, and the disk were full."""
    buffer = api.WriteBitcodeToMemoryBuffer(module)
    return ctypes.string_at(api.GetBufferStart(buffer), api.GetBufferSize(buffer))
