"""Finds each loop's initiation interval, from what one iteration hands to the next."""

import heapq
import math
from collections.abc import Callable
from dataclasses import dataclass

from . import llvm
from .flow import Access, Flow, Loop, objects_behind, source_name
from .frontend import plain_name
from .llvm import Op, Ref

# Latencies in cycles. DDR's is that of Intel's board file, and the others are assumed. All else fits into one cycle.
DDR, ON_CHIP, FLOAT_ADD, MATHS = 240, 3, 8, 30
LATENCIES: dict[int, int] = {
    **dict.fromkeys((Op.FADD, Op.FSUB), FLOAT_ADD),
    **dict.fromkeys((Op.UDIV, Op.SDIV, Op.UREM, Op.SREM, Op.FREM), 32),
    **dict.fromkeys((Op.FPTOUI, Op.FPTOSI, Op.UITOFP, Op.SITOFP), 4),
    **{Op.FMUL: 5, Op.FDIV: 14, Op.MUL: 3},
}
DOUBLE_FACTOR = 1.5
# They give several iterations the same index, as in i / 2 or i & 3.
MANY_TO_ONE = (Op.UDIV, Op.SDIV, Op.UREM, Op.SREM, Op.LSHR, Op.ASHR, Op.AND)
MULTIPLY_ADDS = ("llvm.fmuladd", "fma", "mad")
SIMPLE_FUNCTIONS = (
    *("llvm.", "get_", "convert_", "min", "max", "fmin", "fmax", "abs", "fabs", "clamp", "select", "bitselect", "is"),
    *("rotate", "clz", "popcount", "shuffle", "any", "all", "add_sat", "sub_sat", "hadd", "rhadd", "upsample"),
    *("mul24", "mad24", "barrier", "mem_fence", "twinbed_"),
)


@dataclass(frozen=True, order=True)
class Limit:
    ii: int = 1
    cause: str = ""


class Scheduler:
    def __init__(self, flow: Flow, loop: Loop, in_ddr: Callable[[Ref], bool], relaxed: bool) -> None:
        self.flow, self.loop, self.in_ddr, self.relaxed = flow, loop, in_ddr, relaxed
        body = [one for block in flow.order if block in loop.blocks for one in flow.code[block]]
        self.inside = set(body)
        self.carried = [one for one in flow.code[loop.header] if llvm.opcode(one) == Op.PHI]
        self.accesses = [access for access in flow.accesses if access.instruction in self.inside]
        self.rank = {one: number for number, one in enumerate(body)}
        self.users: dict[Ref, list[tuple[Ref, int]]] = {}
        for user in self.inside.difference(self.carried):
            for one, cycles in self._inputs_of(user):
                if self.rank[one] < self.rank[user]:  # or it comes around an inner loop
                    self.users.setdefault(one, []).append((user, cycles))

    def _inputs_of(self, instruction: Ref) -> list[tuple[Ref, int]]:
        """Each with the cycles from it to the instruction's result."""
        given, opcode = llvm.operands(instruction), llvm.opcode(instruction)
        cycles = [LATENCIES.get(opcode, 0)] * len(given)
        if opcode in (Op.LOAD, Op.ATOMIC_RMW, Op.CMPXCHG):
            cycles[0] = self._memory_latency(given[0])
        elif _is_multiply_add(instruction):
            cycles[:3] = [FLOAT_ADD + LATENCIES[Op.FMUL]] * 2 + [FLOAT_ADD]
        elif opcode == Op.CALL and not plain_name(llvm.callee(instruction)).startswith(SIMPLE_FUNCTIONS):
            cycles = [MATHS] * len(given)
        factor = DOUBLE_FACTOR if opcode != Op.LOAD and llvm.is_double(instruction) else 1
        return [(one, math.ceil(time * factor)) for one, time in zip(given, cycles, strict=True) if one in self.inside]

    def _memory_latency(self, pointer: Ref) -> int:
        return DDR if any(map(self.in_ddr, objects_behind(pointer))) else ON_CHIP

    def _delays_from(self, *starts: Ref) -> dict[Ref, int]:
        """The longest way to all that depends on these within one iteration."""
        delays = dict.fromkeys(starts, 0)
        unvisited = sorted((self.rank[one], one) for one in starts)
        while unvisited:
            value = heapq.heappop(unvisited)[1]
            for user, cycles in self.users.get(value, []):
                if user not in delays:
                    heapq.heappush(unvisited, (self.rank[user], user))
                delays[user] = max(delays.get(user, 0), delays[value] + cycles)
        return delays

    def _next_values(self, phi: Ref) -> list[Ref]:
        return [value for value, block in llvm.incoming(phi) if block in self.loop.blocks]

    def _sum_behind(self, phi: Ref) -> list[Ref]:
        """The additions that lead from a variable to its next value, if nothing else does."""
        reached, additions, unvisited = self._delays_from(phi), [], self._next_values(phi)
        seen = {phi}
        while unvisited:
            if (value := unvisited.pop()) in seen or value not in reached:
                continue
            seen.add(value)
            given = llvm.operands(value)
            adds = llvm.opcode(value) in (Op.FADD, Op.FSUB) and sum(one in reached for one in given) == 1
            if adds or (_is_multiply_add(value) and given[0] not in reached and given[1] not in reached):
                additions.append(value)
            elif llvm.opcode(value) != Op.PHI:
                return []
            unvisited += given
        return additions

    def _variable_limit(self, accumulators: bool) -> Limit:
        becomes: dict[Ref, list[Ref]] = {}
        for phi in self.carried:
            for value in self._next_values(phi):
                becomes.setdefault(value, []).append(phi)
        ways = {}  # from each carried variable to those of the next iteration
        for phi in self.carried:
            shortest_first = sorted(self._delays_from(phi).items(), key=lambda entry: entry[1])
            ways[phi] = {other: cycles for value, cycles in shortest_first for other in becomes.get(value, [])}
        limits = [Limit()]
        for phi in self.carried:
            cycles = _slowest_cycle(ways, phi)
            unroll = self.loop.unroll
            if cycles > 0 and (additions := self._sum_behind(phi)):
                if self.relaxed:  # the terms are added in a tree first
                    cycles, unroll, additions = cycles / len(additions), 1, additions[:1]
                if accumulators and unroll * len(additions) == 1 and not llvm.is_double(phi):
                    continue
            name = source_name(phi, self.flow.function)
            cause = (
                f"each iteration waits for the last one's value of '{name}'. Keep several partial results in a shift "
                "register; an unrolled sum also needs aoc's -fp-relaxed"
            )
            limits.append(Limit(math.ceil(cycles * unroll), cause))
        return max(limits)

    def _memory_limit(self) -> Limit:
        """Of what one iteration stores and a later one may load. Different arguments are taken not to overlap."""
        if "distribute.enable" in self.loop.hints:  # #pragma ivdep
            return Limit()
        stored: dict[frozenset[Ref], list[Access]] = {}
        for access in self.accesses:
            if access.is_store:
                stored.setdefault(objects_behind(access.pointer), []).append(access)
        loads = [access for access in self.accesses if not access.is_store]
        moving = self._delays_from(*self.carried)
        repeating = [one for one in moving if llvm.opcode(one) in MANY_TO_ONE]
        scattered = self._delays_from(*repeating, *(load.instruction for load in loads))
        limits = [Limit()]
        for load in loads:
            objects = objects_behind(load.pointer)
            stores = stored.get(objects, [])
            if (
                load.pointer in moving
                and load.pointer not in scattered
                and any(s.pointer == load.pointer for s in stores)
            ):
                continue  # each iteration updates an element of its own
            delays = self._delays_from(load.instruction) if stores else {}
            for store in (store for store in stores if store.instruction in delays):
                is_fixed = load.pointer not in self.inside or load.pointer not in moving.keys() | scattered.keys()
                in_register = is_fixed and load.pointer == store.pointer
                cycles = delays[store.instruction] + (0 if in_register else self._memory_latency(load.pointer))
                name = min(source_name(one, self.flow.function) for one in objects)
                cause = (
                    f"what it loads from '{name}' may have been stored by the last iteration. Keep the value in a "
                    "variable, or write #pragma ivdep if that cannot happen"
                )
                limits.append(Limit(cycles * self.loop.unroll, cause))
        return max(limits)

    def describe(self) -> dict[str, object]:
        latency = max([1, *self._delays_from(*self.carried).values()])
        if self.loop.hints.get("vectorize.width") == 1:  # #pragma disable_loop_pipelining
            plain = accumulating = Limit(latency, "it has #pragma disable_loop_pipelining")
        else:
            asked = Limit(self.loop.hints.get("pipeline.initiationinterval") or 1, "its #pragma ii says so")
            others = max(asked, self._memory_limit())
            plain, accumulating = (max(others, self._variable_limit(has)) for has in (False, True))
        return {
            "place": self.loop.place.rpartition("/")[2],
            "parent": self.flow.loops.index(self.loop.parent) if self.loop.parent else -1,
            "unroll": self.loop.unroll,
            "ii": plain.ii,
            "accumulating_ii": accumulating.ii,
            "latency": latency,
            "cause": (accumulating if accumulating.ii > 1 else plain).cause if plain.ii > 1 else "",
        }


def _is_multiply_add(value: Ref) -> bool:
    callee = plain_name(llvm.callee(value))
    return callee in MULTIPLY_ADDS or callee.startswith(MULTIPLY_ADDS[0])


def _slowest_cycle(ways: dict[Ref, dict[Ref, int]], start: Ref) -> float:
    """The most cycles for each iteration on any way from a variable back to itself. A shift register spreads them."""
    longest_shift_register = 64
    slowest, reached = 0.0, {start: 0}
    for iterations in range(1, min(len(ways), longest_shift_register) + 1):
        following: dict[Ref, int] = {}
        for phi, so_far in reached.items():
            for other, cycles in ways[phi].items():
                following[other] = max(following.get(other, 0), so_far + cycles)
        reached = following
        slowest = max(slowest, reached.get(start, 0) / iterations)
    return slowest
