"""Kill the service at random instants, and count the minutes of history that each kill costs."""

import random
import tempfile
from collections import Counter
from pathlib import Path

import click

from tests.support.kills import minutes_lost_by_a_kill
from tests.support.rig import Rig


@click.command(help=__doc__)
@click.option("--kills", default=200, show_default=True)
def main(kills: int) -> None:
    chance = random.Random(1)
    with tempfile.TemporaryDirectory() as directory, Rig(Path(directory)) as rig:
        losses = Counter(minutes_lost_by_a_kill(rig, chance, speed=240) for _ in range(kills))
    print(f"{kills} kills, nothing corrupt; kills by minutes lost: {dict(sorted(losses.items()))}")


if __name__ == "__main__":
    main()
