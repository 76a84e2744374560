import gzip
import json

from edge.clock import utc
from edge.core.inputs import SerialData, encode_input
from tests.support.bench import MIDNIGHT_S
from tests.support.box import fd12, fogwatch, write_site


def test_a_day_is_found_in_the_input_log(tmp_path):
    site = write_site(tmp_path)
    (tmp_path / "data/inputs").mkdir(parents=True)
    for number, (after_s, mor_m) in enumerate([(-60, 900), (60, 800), (120, 700)]):
        time = utc(MIDNIGHT_S + after_s)
        path = tmp_path / f"data/inputs/{number:07}_{time:%Y-%m-%d}.jsonl.gz"
        path.write_bytes(gzip.compress(encode_input(SerialData(time, "visibility", fd12(mor_m)))))

    result = fogwatch("replay", "--config", site, "--day", f"{time:%Y-%m-%d}")
    payloads = [json.loads(line)["payload"] for line in result.stdout.splitlines()]
    assert [each["mor_1min_m"] for each in payloads if each.get("mor_1min_m")] == [800, 700]

    refusal = fogwatch("replay", "--config", site, "--day", "1999-01-01").stderr
    assert "nothing for 1999-01-01" in refusal and f"to {time:%Y-%m-%d}" in refusal
    assert "give --day" in fogwatch("replay").stderr
