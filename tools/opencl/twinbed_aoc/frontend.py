"""From OpenCL C to a module in which each kernel is one function, unrolled as its pragmas say."""

import re
from collections.abc import Sequence
from pathlib import Path

from . import llvm
from .llvm import Ref, api
from .tools import CompileError, built_in_library, run_clang

LANGUAGE = [
    *("-x", "cl", "-cl-std=CL1.2", "-fno-color-diagnostics"),
    *("-Xclang", "-cl-ext=-all,+cl_khr_fp64,+cl_khr_byte_addressable_store"),
    *("-DINTELFPGA_CL=171", "-DALTERA_CL=171", "-D__OPENCL_VERSION__=120"),
    *("-Wno-unknown-attributes", "-Wno-macro-redefined", "-Wno-psabi"),
    # Intel's attributes that change the timing reach the module as annotations. The others are ignored.
    '-Dnum_simd_work_items(n)=annotate("lanes",(n))',
    '-Dnum_compute_units(...)=annotate("lanes",__VA_ARGS__)',
    "-D__fpga_reg(value)=(value)",
]
ATOMICS = [
    f"cl_khr_{kind}_{level}_atomics"
    for kind in ("global_int32", "local_int32", "int64")
    for level in ("base", "extended")
]
LANGUAGE += ["-Xclang", "-cl-ext=" + ",".join("+" + name for name in ATOMICS)]
CODE = (
    "-O1 -Xclang -disable-llvm-passes -fno-unroll-loops -fPIC -gline-tables-only -fdebug-compilation-dir=. "
    "-cl-kernel-arg-info -fno-discard-value-names"
)

# Clang drops pragmas that it does not know, so Intel's become ones that it keeps and that change no code.
PRAGMAS = {
    rb"ivdep\b.*?": rb"clang loop distribute(disable)",
    rb"ii\b[ \t]*(.+?)": rb"clang loop pipeline_initiation_interval(\1)",
    # Not pipeline(disable), which clang drops from a loop that is unrolled in part.
    rb"disable_loop_pipelining\b.*?": rb"clang loop vectorize(disable)",
}
# An ivdep that another follows, among the pragmas and comments above a loop. Intel's takes one for each array.
REPEATED_IVDEP = re.compile(
    rb"(?m)^[ \t]*#[ \t]*pragma[ \t]+ivdep\b.*"
    rb"(?=(?:\n[ \t]*(?:#[ \t]*pragma.*|//.*)?)*?\n[ \t]*#[ \t]*pragma[ \t]+ivdep\b)"
)
UNSUPPORTED = {
    "channels (cl_intel_channels)": r"(^|;)\s*channel\s+\w+\s+\w|\b(read|write)_channel_(nb_)?(intel|altera)\b",
    "pipes": r"\b(read|write)_pipe\s*\(|\bpipe\s+\w+\s+\w+",
    "images": r"\bimage[123]d\w*_t\b|\bsampler_t\b",
    "autorun kernels": r"__attribute__\s*\(\(.*\bautorun\b",
    "arbitrary-precision integers": r"cl_(intel|altera)_arbitrary_precision|\bihc_apint\.h\b",
    "vector formats in printf": r'"[^"]*%[-+ #0-9.]*v\d',
}
MANGLED = re.compile(r"_Z(\d+)(.*)")


def refuse_unsupported(preprocessed: str) -> None:
    file, line = "", 0
    for text in preprocessed.split("\n"):
        if marker := re.match(r'# (\d+) "(.*)"', text):
            file, line = marker[2], int(marker[1])
            continue
        for feature, pattern in UNSUPPORTED.items():
            code = text if "printf" in feature else re.sub(r'"[^"]*"', "", text)
            # Enabling an extension does no harm until it is used.
            if "opencl-c" not in file and not text.startswith("#pragma") and re.search(pattern, code):
                raise CompileError(f"{file}:{line}: error: twinbed's aoc does not support {feature}\n{text.strip()}")
        line += 1


def _translate_pragmas(text: bytes) -> bytes:
    text = REPEATED_IVDEP.sub(b"", text)  # clang refuses a hint that is given twice
    for theirs, ours in PRAGMAS.items():
        text = re.sub(rb"(?m)^[ \t]*#[ \t]*pragma[ \t]+" + theirs + rb"[ \t]*(?=//|/\*|$)", b"#pragma " + ours, text)
        text = re.sub(rb'\b_Pragma[ \t]*\([ \t]*"[ \t]*' + theirs + b'"', b'_Pragma("' + ours + b'"', text)
    return text


def translate(sources: Sequence[Path], options: Sequence[str]) -> tuple[bytes, str]:
    """Returns LLVM's assembly, and the warnings."""
    whole = b""
    for source in sources:
        path = f"./{source}" if str(source).startswith("-") else source
        whole += run_clang(*LANGUAGE, *options, "-cl-no-stdinc", "-w", "-E", "-frewrite-includes", path)[0] + b"\n"
    whole = b"\n".join(whole.splitlines()) + b"\n"  # whatever ends the lines
    preprocessed = run_clang(*LANGUAGE, *options, "-w", "-E", "-", text=whole)[0]
    refuse_unsupported(preprocessed.decode(errors="replace"))
    command = [*LANGUAGE, "-Wno-ignored-pragmas", *options, *CODE.split(), "-S", "-emit-llvm", "-o", "-", "-"]
    assembly, warnings = run_clang(*command, text=_translate_pragmas(whole))
    # Across a barrier, other work-items do change what a restrict pointer points to.
    return re.sub(rb"(?m)^define .*", lambda line: line[0].replace(b" noalias ", b" "), assembly), warnings


def plain_name(symbol: str) -> str:
    """The name of a function in OpenCL C."""
    mangled = MANGLED.match(symbol)
    return (mangled[2][: int(mangled[1])] if mangled else symbol).removeprefix("_cl_")


def is_kernel(function: Ref) -> bool:
    return api.GetFunctionCallConv(function) == llvm.SPIR_KERNEL and not api.IsDeclaration(function)


def _rename(function: Ref, name: str) -> None:
    api.SetValueName2(function, name.encode(), len(name.encode()))


class Library:
    """The built-in functions. They are linked late, so that their own loops and tables do not count as the kernel's."""

    def __init__(self, module: Ref) -> None:
        self.module = module
        self.support = run_clang("-O1", "-fPIC", "-c", "-emit-llvm", "-o", "-", Path(__file__).parent / "support.c")[0]
        self.ours = {llvm.name(function) for function in llvm.functions(llvm.parse(self.support))}
        self.needed = []
        for function in filter(api.IsDeclaration, llvm.functions(module)):
            symbol, name = llvm.name(function), plain_name(llvm.name(function))
            if name == "wait_group_events":
                _rename(function, "twinbed_wait_group_events")
            elif symbol != name and symbol not in self.ours:
                self.needed.append(function)
        self.bitcode = built_in_library().read_bytes() if self.needed else b""
        self.library = llvm.open_lazily(self.bitcode) if self.needed else 0
        for function in self.needed:
            symbol, name = llvm.name(function), plain_name(llvm.name(function))
            prefixed = f"_Z{len(name) + 4}_cl_{symbol[symbol.index(name) :]}"
            if api.GetNamedFunction(self.library, prefixed.encode()):
                _rename(function, prefixed)

    def _link(self, library: Ref, leave_out: set[str]) -> list[Ref]:
        """Returns the functions that have come."""
        before = {llvm.name(one) for one in llvm.functions(self.module) if not api.IsDeclaration(one)}
        for name in leave_out | {"printf"}:  # that is the C library's
            if function := api.GetNamedFunction(library, name.encode()):
                _rename(function, name + ".later")
        # With this linkage, only what is used is taken.
        for value in [*llvm.functions(library), *llvm.variables(library)]:
            if not api.IsDeclaration(value) and api.GetLinkage(value) == llvm.EXTERNAL:
                api.SetLinkage(value, llvm.LINK_ONCE)
        api.SetTarget(library, api.GetTarget(self.module))
        if api.LinkModules2(self.module, library):
            raise CompileError("aoc: error: the built-in functions cannot be linked; is clang older than PoCL?")
        return [
            one for one in llvm.functions(self.module) if not api.IsDeclaration(one) and llvm.name(one) not in before
        ]

    def link_those_that_reach_memory(self) -> None:
        """Such as vload4 and atomic_add, which are inlined so that their accesses are seen."""
        reaching = [function for function in self.needed if re.search(r"PU\d+CL", llvm.name(function))]
        if not reaching:
            return
        others = {llvm.name(function) for function in self.needed if function not in reaching}
        for function in self._link(self.library, others | self.ours):
            llvm.inline_always(function)
            if (name := llvm.name(function).removesuffix(".later")) in self.ours:
                api.ReplaceAllUsesWith(function, llvm.declare(self.module, name, api.GlobalGetValueType(function)))
        self.library = llvm.open_lazily(self.bitcode)

    def link_the_rest(self) -> None:
        api.LinkModules2(self.module, llvm.parse(self.support))
        if self.needed:
            self._link(self.library, set())
