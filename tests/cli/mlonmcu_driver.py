"""Runs ELFs as MLonMCU's mlif platform does once it has compiled them. It needs a Python with MLonMCU.

Reads a JSON map of named jobs, and writes what came of each to the file that the argument names.
"""

import json
import sys
from pathlib import Path

from mlonmcu.context.context import MlonMcuContext
from mlonmcu.session.run import Run
from mlonmcu.target.metrics import Metrics


def perform(context, elf, config, stdin=None):
    run = Run(config={**context.environment.vars, **config})
    run.add_platform_by_name("mlif", context=context)
    run.add_target_by_name("twinbed", context=context)
    if stdin is not None:  # the platform's raw interface, without the model that it would want for it
        target = type(run.target).__base__(config=config)
        return {"raw": target.exec(elf, stdin_data=bytes(stdin), encoding=None)[0].hex()}
    files = {artifact.name: artifact.content for artifact in run.target.generate_artifacts(Path(elf))["default"]}
    metrics = Metrics.from_csv(files["run_metrics.csv"]).get_data(include_optional=True)
    return {"metrics": metrics, "files": files, "definitions": run.target.get_platform_defs("mlif")}


def main():
    outcomes = {}
    with MlonMcuContext(deps_lock="read") as context:
        for name, job in json.load(sys.stdin).items():
            try:
                outcomes[name] = perform(context, **job)
            except RuntimeError as error:
                outcomes[name] = {"error": str(error)}
    Path(sys.argv[1]).write_text(json.dumps(outcomes, default=str))


if __name__ == "__main__":
    main()
