"""A million articles with ever-new words through one worker, then a restore. `make faults` runs it."""

import os
import re
import time
from pathlib import Path

import pytest

from tests.worker.news import article, encoded, new_word
from tests.worker.replicas import Deployment

ARTICLES = int(os.environ.get("SOAK_ARTICLES", "1000000"))
STEP = ARTICLES // 10
MEGABYTE = 1 << 20


def with_new_words(number):
    story = article(number)
    return encoded(story | {"title": f"{new_word(number).title()}x meets {new_word(number)}z"})


def between_snapshots(replica):
    """Resident MB. A snapshot falls due about now, and holds its bytes for a moment. `peak` takes those in."""
    samples = []
    for _ in range(6):
        samples.append(replica.metric("process_resident_memory_bytes") / MEGABYTE)
        time.sleep(0.5)
    return min(samples)


def peak(replica):
    status = Path(f"/proc/{replica.process.pid}/status").read_text()
    return int(re.search(r"VmHWM:\s*(\d+)", status)[1]) // 1024


@pytest.mark.faults
def test_memory_stays_flat_and_a_restore_is_quick(outside, tmp_path, capsys):
    with Deployment(outside, tmp_path, "--threads=2") as deployment:
        replica, resident = deployment.start().ready(), []
        for start in range(0, ARTICLES, STEP):
            outside.write(deployment.input, map(with_new_words, range(start, start + STEP)), compression_type="lz4")
            deployment.drained()
            summary = deployment.agreed()
            resident.append(between_snapshots(replica))
        peaks = [peak(replica)]
        replica.kill()
        fresh = deployment.start()
        assert fresh.statistics() == summary
        peaks.append(peak(fresh))
        seconds = fresh.metric("keyx_restore_seconds")
        replayed = summary["offset"] - fresh.metric("keyx_restore_snapshot_offset")
    with capsys.disabled():
        print(f"\nResident MB after each {STEP:,}: {[round(size) for size in resident]}; peaks {peaks}")
        print(f"Restored {summary['stories']:,} stories in {seconds:.1f} s, from a snapshot and {replayed:.0f} records")
    assert summary["stories"] == ARTICLES and seconds < 10
    assert max(resident) < 1.05 * resident[0] and max(peaks) <= 400
