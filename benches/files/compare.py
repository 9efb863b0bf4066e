#!/usr/bin/env python3
"""Sets headcount beside DuckDB's exact count, on CSV and Parquet files of growing size.

It needs GNU time, the Python package duckdb, and about 13 GB of disk. The files are kept for the
next run.
"""

import argparse
import json
import shutil
import statistics
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path

import duckdb

MIB = 1 << 20
# The fastest of these counts, as the rest is noise from the machine.
RUNS = 3
# About a gigabyte as CSV.
CSV_ROWS = 14_000_000
PARQUET_ROWS = [1_000_000, 10_000_000, 30_000_000, 100_000_000]

ORDERS = """
select
    n as id,
    hash(n * 8 + 1) % 2000000 as customer_id,
    ['DE', 'US', 'US', 'FR', 'GB', 'US', 'PL', 'NO'][(hash(n * 8 + 2) % 8)::int + 1] as country,
    case when hash(n * 8 + 3) % 50 = 0 then 'refunded' else 'delivered' end as status,
    (exp(hash(n * 8 + 4) % 7000 / 1000))::decimal(9, 2) as total,
    hash(n * 8 + 5) % 9 + 1 as quantity,
    timestamp '2020-01-01' + to_seconds(n * 157680000 // {rows}) as placed,
    case when hash(n * 8 + 6) % 200 = 0 then 'VIP50' end as coupon,
    'SKU-' || (hash(n * 8 + 7) % 90000 + 10000) as product
from range({rows}) orders(n)
"""
REQUESTS = [
    ["country = 'DE'", "total > 100"],
    ["status = 'refunded'", "placed >= '2024-01-01'", "quantity >= 5"],
    ["coupon = 'VIP50'", "country = 'NO'", "product like 'SKU-1%'"],
]


@dataclass
class Result:
    """Of one request on one file."""

    ours: float
    theirs: float
    memory: int
    read: int
    q_error: float


def export(path: Path, rows: int) -> Path:
    if not path.exists():
        draft = path.with_stem("draft")
        duckdb.execute(f"copy ({ORDERS.format(rows=rows)}) to '{draft}'")
        draft.rename(path)
    return path


def repeated(source: Path, path: Path, times: int) -> Path:
    if not path.exists():
        draft = path.with_stem("draft")
        with source.open("rb") as rows, draft.open("wb") as copy:
            header = rows.readline()
            copy.write(header)
            for _ in range(times):
                rows.seek(len(header))
                shutil.copyfileobj(rows, copy, 16 * MIB)
        draft.rename(path)
    return path


def exact(path: Path, predicates: list[str], runs: int) -> tuple[float, int]:
    """One scan that takes each count and the joint, in a process that has DuckDB loaded already."""
    tests = [*predicates, " and ".join(predicates)]
    counts = ", ".join(f"count(*) filter (where {test})" for test in tests)
    seconds = []
    for _ in range(runs):
        start = time.perf_counter()
        with duckdb.connect() as db:
            [row] = db.execute(f"select {counts} from '{path}'").fetchall()
        seconds.append(time.perf_counter() - start)
    return min(seconds), row[-1]


def compare(binary: str, path: Path, predicates: list[str], flags: list[str]) -> Result:
    command = [
        "time",
        "-f",
        "%M",
        binary,
        "measure",
        "--json",
        "--db",
        str(path),
        *flags,
    ]
    command += [f"--where={predicate}" for predicate in predicates]
    is_long = path.stat().st_size > 5000 * MIB or bool(flags)
    theirs, truth = exact(path, predicates, 1 if is_long else RUNS)
    seconds, memory = [], 0
    for _ in range(1 if flags else RUNS):
        start = time.perf_counter()
        done = subprocess.run(command, capture_output=True, text=True, check=True)
        seconds.append(time.perf_counter() - start)
        memory = max(memory, int(done.stderr.split()[-1]) * 1024)
    report = json.loads(done.stdout)
    ratio = max(report["joint"]["count"], 1) / max(truth, 1)
    return Result(
        min(seconds),
        theirs,
        memory,
        report["cost"]["bytes_read"],
        max(ratio, 1 / ratio),
    )


def show(binary: str, name: str, path: Path, flags: list[str]) -> None:
    results = [compare(binary, path, predicates, flags) for predicates in REQUESTS]
    ours = statistics.geometric_mean(result.ours for result in results)
    theirs = statistics.geometric_mean(result.theirs for result in results)
    cells = [
        name,
        f"{path.stat().st_size / 1e6:,.0f} MB",
        f"{ours:.3f} s",
        f"{theirs:.3f} s",
        f"{theirs / ours:.2f}×",
        f"{max(result.memory for result in results) / MIB:.0f} MiB",
        f"{max(result.read for result in results) / MIB:,.0f} MiB",
        f"{max(result.q_error for result in results):.2f}",
    ]
    print(f"| {' | '.join(cells)} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="where the files are written")
    parser.add_argument("--bin", default="target/release/headcount")
    parser.add_argument("--only", choices=["csv", "parquet"])
    args = parser.parse_args()
    args.folder.mkdir(parents=True, exist_ok=True)

    print(
        "| Rows | Size | headcount | DuckDB | Faster | Memory | Most read | Worst q-error |"
    )
    print("| --- |" + " ---: |" * 7)
    if args.only != "parquet":
        small = export(args.folder / "small.csv", CSV_ROWS // 10)
        usual = export(args.folder / "usual.csv", CSV_ROWS)
        large = repeated(usual, args.folder / "large.csv", 10)
        for path, rows in [
            (small, CSV_ROWS // 10),
            (usual, CSV_ROWS),
            (large, CSV_ROWS * 10),
        ]:
            show(args.bin, f"CSV, {rows / 1e6:g} million", path, [])
        show(
            args.bin,
            f"CSV, {CSV_ROWS / 1e6:g} million, exact",
            usual,
            ["--method", "exact"],
        )
    if args.only != "csv":
        for rows in PARQUET_ROWS:
            path = export(args.folder / f"orders{rows}.parquet", rows)
            show(args.bin, f"Parquet, {rows / 1e6:g} million", path, [])


if __name__ == "__main__":
    main()
