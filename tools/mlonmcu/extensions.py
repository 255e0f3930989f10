"""Adds the target `twinbed` to MLonMCU. Copy this file to its plugins folder; see docs/reference/mlonmcu.md."""

import json
import shutil
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any, ClassVar

from mlonmcu.artifact import Artifact, ArtifactFormat
from mlonmcu.config import str2dict
from mlonmcu.logging import get_logger
from mlonmcu.target import register_target
from mlonmcu.target.riscv.riscv import RISCVTarget

MEMORY_DEFINITIONS = {
    "rom_start": "MEM_ROM_ORIGIN",
    "rom_size": "MEM_ROM_LENGTH",
    "ram_start": "MEM_RAM_ORIGIN",
    "ram_size": "MEM_RAM_LENGTH",
}
ACCELERATORS = ["vanilla", "qvanilla", "qvanilla_timed"]
RESULT_ARTIFACT = "twinbed_result.json"


class TwinbedTarget(RISCVTarget):  # type: ignore[misc]  # MLonMCU has no type hints
    """Runs what was built for ETISS on twinbed's MCU."""

    DEFAULTS: ClassVar[dict[str, Any]] = {
        **RISCVTarget.DEFAULTS,
        "binary": "twinbed",
        "rom_start": 0x0100_0000,
        "rom_size": 0x0080_0000,
        "ram_start": 0x0180_0000,
        "ram_size": 0x0400_0000,
        "fclk": 32_000_000,
        "vanilla_base": 0x7000_1000,
        "qvanilla_base": 0x7000_0000,
        "qvanilla_timed_base": 0x7000_2000,
        "settings": {},
    }

    supports_filesystem = True
    supports_stdin = True

    def __init__(self, name: str = "twinbed", features: Any = None, config: Any = None) -> None:
        super().__init__(name, features=features, config=config)

    def get_target_system(self) -> str:
        return "etiss"  # its start-up code and linker script

    def get_platform_defs(self, platform: str) -> dict[str, Any]:
        memory = {definition: self.number(option) for option, definition in MEMORY_DEFINITIONS.items()}
        return {**super().get_platform_defs(platform), **memory}

    def number(self, option: str) -> int:
        """The command line gives options as text, such as 0x800000."""
        return int(str(self.config[option]), 0)

    def command(self, out: Path, variables: dict[str, Path]) -> list[str]:
        binary = shutil.which(Path(self.config["binary"]).expanduser())
        if not binary:
            raise RuntimeError(f"{self.config['binary']} is not a program; set {self.name}.binary to twinbed's path")
        own = {
            **{name: str(path).replace("$", "$$") for name, path in variables.items()},  # one $ starts a variable
            "mcu.clock": f"{self.fclk} Hz",
            **{f"mcu.{option}": self.number(option) for option in MEMORY_DEFINITIONS},
            **{f"{name}.base": self.number(f"{name}_base") for name in ACCELERATORS},
        }
        further = str2dict(self.config["settings"])
        if taken := sorted(own.keys() & further.keys()):  # MLonMCU would link and report for the other value
            raise RuntimeError(f"{self.name}.settings cannot set {', '.join(taken)}; use the target's own option")
        sets = [word for key, value in (own | further).items() for word in ("--set", f"{key}={value}")]
        return [str(Path(binary).absolute()), "run", "mcu/elf", "--out", str(out), *sets]

    def simulate(self, program: Path, guest_folder: Path, stdin_data: bytes) -> dict[str, bytes]:
        """The files that the run wrote, by name."""
        with tempfile.TemporaryDirectory(dir=self.temp_dir_base) as name:
            work = Path(name).absolute()
            (work / "stdin").write_bytes(stdin_data)
            command = self.command(work / "out", {"elf": program, "folder": guest_folder, "input": work / "stdin"})
            try:
                process = subprocess.run(command, cwd=work, capture_output=True, timeout=self.timeout_sec or None)
            except subprocess.TimeoutExpired:
                raise RuntimeError(f"twinbed ran longer than {self.name}.timeout_sec, {self.timeout_sec:g} s") from None
            if not (work / "out/result.json").exists():
                reason = process.stderr.decode(errors="replace").strip()
                raise RuntimeError(f"twinbed did not run {program.name} (status {process.returncode}): {reason}")
            return {path.name: path.read_bytes() for path in (work / "out").iterdir()}

    def exec(
        self,
        program: Path,
        *args: str,
        cwd: Path | str = ".",
        live: bool = False,
        handle_exit: Callable[..., int] | None = None,
        stdin_data: bytes | None = None,
        encoding: str | None = "utf-8",
        **_: Any,
    ) -> tuple[str | bytes, list[Artifact]]:
        """What the guest printed, in bytes if there is no encoding, and the artifacts."""
        if args or self.extra_args:
            raise RuntimeError(f"twinbed takes no extra arguments; use {self.name}.settings")
        files = self.simulate(Path(program).absolute(), Path(cwd).absolute(), stdin_data or b"")
        console = files.get("console.txt", b"")
        text = console.decode(encoding or "utf-8", errors="replace")
        if live:
            print(text, end="")
        check_ending(json.loads(files["result.json"]), text, handle_exit)
        artifacts = [
            Artifact(name, content=files[file].decode(errors="replace"), fmt=ArtifactFormat.TEXT)
            for name, file in [("profile.csv", "profile.csv"), (RESULT_ARTIFACT, "result.json")]
        ]
        return text if encoding else console, artifacts

    def get_metrics(self, *args: Any, **keywords: Any) -> tuple[Any, str, list[Artifact]]:
        metrics, text, artifacts = super().get_metrics(*args, **keywords)
        # Several batches of inputs make several runs. The guest's own figures are those of the first, too.
        result = next(json.loads(artifact.content) for artifact in artifacts if artifact.name == RESULT_ARTIFACT)
        figures = {name: metric["value"] for name, metric in result["metrics"].items()}
        metrics.add("Simulated Instructions", figures["instructions"], optional=True)
        metrics.add("RAM stack", figures["ram.stack"])
        metrics.add("RAM heap", figures["ram.heap"])
        if metrics.has("Total Cycles") and not metrics.has("Runtime [s]"):
            metrics.add("Runtime [s]", metrics.get("Total Cycles") / self.fclk, optional=True)
        return metrics, text, artifacts


def check_ending(result: dict[str, Any], text: str, handle_exit: Callable[..., int] | None) -> None:
    """MLonMCU may forgive an exit status, such as that of a wrong output, but not a guest that never exited."""
    findings = [f"{finding['code']}: {finding['message']}" for finding in result["findings"]]
    code = result["metrics"].get("exit_code", {}).get("value")
    if code is None or (code == 0 and result["status"] != "passed"):
        raise RuntimeError("\n".join([f"twinbed's run ended as {result['status']}", *findings]))
    if (handle_exit(code, out=text) if handle_exit else code) != 0:
        raise RuntimeError("\n".join([f"The guest exited with the status {code}", *findings, text[-2000:]]))
    for finding in findings:
        get_logger().warning("twinbed: %s", finding)


register_target("twinbed", TwinbedTarget)
