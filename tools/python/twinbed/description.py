"""What a server says about its devices. The names are the keys of the protocol's description."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Field:
    name: str
    shift: int
    bits: int


@dataclass(frozen=True)
class Register:
    name: str
    offset: int
    bytes: int = 4
    count: int = 1
    stride: int = 4
    access: str = "rw"
    pointer: bool = False
    doc: str = ""
    fields: tuple[Field, ...] = ()

    @classmethod
    def from_json(cls, entry: Mapping[str, Any]) -> Register:
        values = {key: value for key, value in entry.items() if key in cls.__dataclass_fields__}
        values["fields"] = tuple(Field(part["name"], part["shift"], part["bits"]) for part in entry.get("fields", ()))
        return cls(**values)


@dataclass(frozen=True)
class Kernel:
    name: str
    model: str
    base: int
    size: int
    registers: tuple[Register, ...] = field(repr=False)

    @classmethod
    def from_json(cls, entry: Mapping[str, Any]) -> Kernel:
        registers = tuple(map(Register.from_json, entry["registers"]))
        return cls(entry["name"], entry["model"], entry["base"], entry["size"], registers)

    def register(self, name: str) -> Register | None:
        return next((register for register in self.registers if register.name == name), None)

    def holds(self, address: int, size: int = 1) -> bool:
        return self.base <= address and address + size <= self.base + self.size


@dataclass(frozen=True)
class Device:
    name: str
    model: str
    host: str
    revision: str
    clock_hz: float
    nominal_clock_hz: float
    kernels: tuple[Kernel, ...] = field(repr=False)

    @classmethod
    def from_json(cls, entry: Mapping[str, Any]) -> Device:
        return cls(
            name=entry["name"],
            model=entry["model"],
            host=entry.get("host") or entry["name"],
            revision=entry.get("revision", ""),
            clock_hz=entry.get("clock_hz", 0),
            nominal_clock_hz=entry.get("nominal_clock_hz", 0),
            kernels=tuple(map(Kernel.from_json, entry.get("kernels", ()))),
        )

    def kernel(self, name: str) -> Kernel | None:
        return next((kernel for kernel in self.kernels if kernel.name == name), None)
