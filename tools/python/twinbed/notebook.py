"""Runs all cells of a notebook, and prints their text: python -m twinbed.notebook NOTEBOOK COPY

The copy gets the outputs, plots included, also if a cell fails. The notebook itself is left as it is.
"""

from __future__ import annotations

import re
import sys
import tempfile
from pathlib import Path
from typing import Any

import nbformat
from nbclient import NotebookClient
from nbclient.exceptions import CellExecutionError, DeadKernelError

_COLOUR = re.compile(r"\x1b\[[0-9;]*m")

# A person pauses between cells, and notebooks count on it: the basic one never joins its receiving thread.
_PAUSE = "get_ipython().events.register('post_execute', lambda: __import__('time').sleep(0.2))"


class PrintingClient(NotebookClient):  # type: ignore[misc]
    def output(self, outs: Any, msg: Any, display_id: Any, cell_index: int) -> Any:
        if msg["msg_type"] == "stream":
            stream = sys.stderr if msg["content"]["name"] == "stderr" else sys.stdout
            print(msg["content"]["text"], end="", file=stream, flush=True)
        return super().output(outs, msg, display_id, cell_index)


def read(path: Path) -> Any:
    try:
        notebook = nbformat.read(path, as_version=4)
    except (OSError, ValueError, AttributeError, nbformat.ValidationError) as error:
        sys.exit(f"twinbed: {path} is no notebook: {error}")
    # If a cell fails, those after it must not show what some earlier run printed.
    for cell in notebook.cells:
        if cell.cell_type == "code":
            cell.outputs, cell.execution_count = [], None
    return notebook


def save(notebook: Any, copy: Path) -> None:
    part = copy.with_name(copy.name + ".part")
    try:
        nbformat.write(notebook, part)
        part.replace(copy)
    except OSError as error:
        part.unlink(missing_ok=True)
        sys.exit(f"twinbed: cannot write {copy} ({error.strerror}); free some space, or choose another --out")


def main(path: Path, copy: Path) -> None:
    notebook = read(path)
    client = PrintingClient(notebook, kernel_name="python3", resources={"metadata": {"path": str(path.parent)}})
    client.extra_arguments = [f"--IPKernelApp.exec_lines={_PAUSE}"]
    client.km = client.create_kernel_manager()
    try:
        # The kernel listens in a private folder, not on ports.
        with tempfile.TemporaryDirectory(prefix="twinbed-") as folder:
            client.km.transport, client.km.ip = "ipc", f"{folder}/kernel"
            client.execute()
    except (CellExecutionError, DeadKernelError) as error:
        sys.exit(f"twinbed: {path}: {_COLOUR.sub('', str(error))}")
    finally:
        save(notebook, copy)
        print(f"The notebook with its outputs is {copy}", file=sys.stderr)


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
