"""The CPUs and memory that this process may really use, which in a container is less than the machine has."""

import contextlib
import math
import os
from collections.abc import Iterator
from pathlib import Path, PurePosixPath


def cpu_count(root: Path = Path("/")) -> int:
    count = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    for quota, period in _limits(root, "cpu", ["cpu.max"], ["cpu.cfs_quota_us", "cpu.cfs_period_us"]):
        count = min(count, math.ceil(quota / period))
    return count


def memory_bytes(root: Path = Path("/")) -> int:
    limits = [limit for (limit,) in _limits(root, "memory", ["memory.max"], ["memory.limit_in_bytes"])]
    return min([os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE"), *limits])


def _limits(root: Path, controller: str, v2_files: list[str], v1_files: list[str]) -> Iterator[list[int]]:
    """The limits set on this process's control group and on those above it."""
    memberships = root / "proc/self/cgroup"
    for line in memberships.read_text().splitlines() if memberships.exists() else []:
        _, controllers, path = line.split(":", 2)
        if controllers and controller not in controllers.split(","):
            continue
        mount, files = (controller, v1_files) if controllers else ("", v2_files)
        group = PurePosixPath(path.lstrip("/"))
        for folder in (group, *group.parents):
            with contextlib.suppress(OSError):
                words = " ".join((root / "sys/fs/cgroup" / mount / folder / name).read_text() for name in files).split()
                if all(word.isdecimal() for word in words):  # No limit is "max" or -1.
                    yield [int(word) for word in words]
