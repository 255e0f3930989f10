"""What the models and steps declare, as `twinbed reference` and `twinbed describe` print it."""

import functools
import re
import subprocess

from conftest import BINARY
from helpers import TIMEOUT


def printed(*arguments):
    command = [BINARY, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, timeout=TIMEOUT, check=True).stdout


@functools.cache
def reference():
    """For each model or step its tables by title, and for each of those the rows by column."""
    everything = {}
    for section in printed("reference").split("\n## ")[1:]:
        tables = everything[section.partition("\n")[0]] = {}
        for title, text in re.findall(r"\*\*(\w+)\*\*\n\n((?:\|.*\n?)+)", section):
            head, _, *rows = ([cell.strip() for cell in line[1:-1].split("|")] for line in text.splitlines())
            tables[title] = [dict(zip(head, row, strict=False)) for row in rows]
    return everything


def components(scenario):
    """The model of each component and link, by its path."""
    lines = printed("describe", scenario).partition("\nComponents")[2].splitlines()[2:]
    return dict(line.split()[:2] for line in lines if line.strip())
