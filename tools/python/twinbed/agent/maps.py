"""Describes the kernels of an xclbin as the twin would.

An xclbin lacks the arrays, fields and some of the names on which twinbed's drivers rely. So vnx_maps.json holds the
twin's maps of both revisions of VNx. `python -m twinbed.agent.maps` prints that file from the twin.
"""

from __future__ import annotations

import dataclasses
import json
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ..description import Field, Kernel, Register
from ..server import serve
from ..xclbin import VNX_TYPES

FILE = Path(__file__).with_name("vnx_maps.json")

Ip = Mapping[str, Any]  # an entry of pynq's ip_dict
Maps = Mapping[str, tuple[Register, ...]]  # by model


def load() -> dict[str, Maps]:
    """The maps by revision."""
    return {
        revision: {model: tuple(map(Register.from_json, registers)) for model, registers in models.items()}
        for revision, models in json.loads(FILE.read_text(encoding="utf-8")).items()
    }


def describe(ip_dict: Mapping[str, Ip]) -> tuple[str, tuple[Kernel, ...]]:
    """The revision, or "" if the xclbin does not tell, and the kernels."""
    known = load()
    fits = {revision: sum(_fits(ip, maps) for ip in ip_dict.values()) for revision, maps in known.items()}
    best = [revision for revision, count in fits.items() if count == max(fits.values())]
    kernels = tuple(_kernel(name, ip, known[best[0]]) for name, ip in ip_dict.items())
    return best[0] if len(best) == 1 else "", kernels


def model_of(ip: Ip) -> str:
    """The twin's model for a kernel of VNx, else ""."""
    types = ((model, re.escape(vlnv).replace(r"\{name\}", r"cmac_\d")) for model, vlnv in VNX_TYPES.items())
    return next((model for model, pattern in types if re.fullmatch(pattern, ip["type"])), "")


def _fits(ip: Ip, maps: Maps) -> bool:
    """Other layouts were used between the two revisions. A map fits if all names that both have are in one place."""
    theirs = ip["registers"]
    shared = [register for register in maps.get(model_of(ip), ()) if register.name in theirs]
    return bool(shared) and all(theirs[register.name]["address_offset"] == register.offset for register in shared)


def _kernel(name: str, ip: Ip, maps: Maps) -> Kernel:
    if _fits(ip, maps):
        return Kernel(name, model_of(ip), ip["phys_addr"], ip["addr_range"], maps[model_of(ip)])
    registers = tuple(_pynq_register(*entry) for entry in ip["registers"].items())
    return Kernel(name, ip["type"], ip["phys_addr"], ip["addr_range"], registers)


def _pynq_register(name: str, entry: Mapping[str, Any]) -> Register:
    size = 8 if entry["size"] > 32 else 4
    fields = tuple(
        Field(key, field["bit_offset"], field["bit_width"]) for key, field in entry.get("fields", {}).items()
    )
    return Register(name, entry["address_offset"], size, stride=size, pointer="*" in entry["type"], fields=fields)


def generate() -> str:
    """The file's text: a register on each line, with no documentation and no defaults."""
    revisions = []
    for revision in (2021, 2025):
        with serve("alveo-pair", {"w1.design": "vnx-basic"}, revision=revision) as twin:
            kernels = {kernel.model: kernel for card in twin.cards for kernel in card.description.kernels}
        models = [_block(model, "[]", list(map(_row, kernels[model].registers))) for model in VNX_TYPES]
        revisions.append(_block(str(revision), "{}", models))
    return "{\n" + ",\n".join(revisions) + "\n}\n"


def _block(key: str, brackets: str, lines: list[str]) -> str:
    return f'"{key}": {brackets[0]}\n' + ",\n".join(lines) + f"\n{brackets[1]}"


def _row(register: Register) -> str:
    values = dataclasses.asdict(dataclasses.replace(register, doc=""))
    defaults = {field.name: field.default for field in dataclasses.fields(Register)}
    return "  " + json.dumps({key: value for key, value in values.items() if value != defaults[key]})


if __name__ == "__main__":
    print(generate(), end="")
