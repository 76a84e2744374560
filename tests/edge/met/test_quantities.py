"""A row in the table is all that a new quantity needs."""

import shutil
import subprocess
import sys
from pathlib import Path

from edge.met import quantities
from edge.storage.store import STORE_NAME
from tests.support.box import write_site
from tests.support.paths import ROOT

WITH_A_NEW_ROW = """
import math, sys, types
from pathlib import Path

module = sys.modules["edge.met.quantities"] = types.ModuleType("edge.met.quantities")
exec(sys.stdin.read(), module.__dict__)

from edge.core.history_buffer import HistoryBuffer
from edge.nowcast.table import write_table
from edge.storage.history_reader import HistoryReader
from edge.storage.store import Store
from tests.support.bench import Bench
from tests.support.box import fd12

site, path = map(Path, sys.argv[1:])
bench = Bench(site)
for line in ("SNOW 7", "SNOW 3", "SNOW 5000", "SNOW 4"):
    bench.wait(1)
    bench.send(line + "\\r\\n", "snow")
bench.send(fd12(500))
bench.wait(60)
assert bench.last("observation")["snow_cm"] == 4
assert HistoryBuffer().ending_with(bench.rows[0]).columns["snow_cm"].tolist() == [7]

(before,) = HistoryReader(path).between(0, math.inf)
assert "snow_cm" not in before.columns
store = Store(path)
store.write([bench.rows[0]._replace(time_s=int(before.time_s[-1]) + 60)], {}, 10**6)
(after,) = HistoryReader(path).between(0, math.inf)
for name, values in before.columns.items():
    assert after.columns[name][:-1].tobytes() == values.tobytes(), name
write_table(after, sys.stdout)
"""


def test_a_new_row_is_read_averaged_published_stored_in_an_old_store_and_exported(tmp_path):
    source = Path(quantities.__file__).read_text()
    source = source.replace("_ROWS = (", '_ROWS = (Quantity("snow_cm", 0, 900, _MEASURED, "peak"),')
    sensor = '[[sensor]]\nname = "snow"\ndriver = "text"\nport = "p"\npattern = "SNOW {snow_cm}"'
    store = shutil.copy(ROOT / "tests/stored/format_1" / STORE_NAME, tmp_path)
    command = [sys.executable, "-c", WITH_A_NEW_ROW, write_site(tmp_path, more=sensor), store]
    result = subprocess.run(command, input=source, capture_output=True, text=True, cwd=ROOT)
    assert result.returncode == 0, result.stderr
    rows = [line.split(",")[1] for line in result.stdout.splitlines()]
    assert (rows[0], rows[1], rows[-1]) == ("snow_cm", "", "7")
