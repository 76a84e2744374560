"""Kill the service at random instants, and count the minutes of history or record that each kill costs.

In turn, a kill comes alone, with the clock 20 minutes behind, after a loss of the disk, and in maintenance.
"""

import random
import tempfile
from collections import Counter
from itertools import cycle, islice
from pathlib import Path

import click

from tests.support.kills import FAULTS, minutes_lost_by_a_kill
from tests.support.rig import Rig


@click.command(help=__doc__)
@click.option("--kills", default=200, show_default=True)
def main(kills: int) -> None:
    chance = random.Random(1)
    with tempfile.TemporaryDirectory() as directory, Rig(Path(directory)) as rig:
        losses = {fault: Counter[int]() for fault in FAULTS}
        for fault in islice(cycle(FAULTS), kills):
            losses[fault][minutes_lost_by_a_kill(rig, chance, 120, fault)] += 1
    print(f"{kills} kills, nothing corrupt or displaced. Kills by minutes lost, for each fault:")
    for fault, counts in losses.items():
        print(f"  {fault}: {dict(sorted(counts.items()))}")


if __name__ == "__main__":
    main()
