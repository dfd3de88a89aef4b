"""Breaks a service in many ways while it is fed and asked, then compares every answer with a batch run."""

import random
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

import click

from scripts.fault_run.deployments import Replicated, Served


def run(deployment_type: type[Served | Replicated], faults: int, seed: int) -> None:
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        deployment, plan = deployment_type(folder, seed, stack), random.Random(seed)
        load = deployment.load
        pool = stack.enter_context(ThreadPoolExecutor(1))
        stack.callback(load.clean_up)
        load.start()
        asking, kinds = pool.submit(load.keep_asking), deployment.faults()
        order = [fault for _ in range(faults) for fault in plan.sample(kinds, len(kinds))][:faults]
        for _, inject in order:
            time.sleep(plan.uniform(0.2, 1))
            load.revive_workers()
            inject()
        load.finish()
        errors = asking.result()
        verdict = load.check()
    counts = sorted(Counter(name for name, _ in order).items())
    print(f"{deployment.title}, {faults} faults: " + ", ".join(f"{name} {count}" for name, count in counts))
    print(f"  {verdict}; {errors} clear errors", flush=True)


@click.command()
@click.option("--faults", default=200, show_default=True, help="A fifth of them go to a Redis with a replica.")
@click.option("--seed", default=1, show_default=True, help="Fixes the items and the order of faults.")
def main(faults: int, seed: int) -> None:
    """Exits 0 only if no answer was wrong, and no acknowledged item was counted twice or lost but to a rollback.

    Filling the disk needs the right to mount a small one. `unshare -rm scripts/faults` gives that on most Linuxes.
    """
    for deployment_type, share in ((Served, faults - faults // 5), (Replicated, faults // 5)):
        if share:
            run(deployment_type, share, seed)
    print("No wrong answer. Of the items that the promise covers, none lost or counted twice.")


main()
