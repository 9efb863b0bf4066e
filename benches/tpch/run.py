#!/usr/bin/env python3
"""Audits the 22 TPC-H queries with default options, as they are and then broken in five ways.

    benches/tpch/run.py tpch.db postgres://localhost/tpch

Each database is a SQLite file, or the URL of a Postgres database that exists. One that lacks the
tables gets them, which needs `pip install tpchgen-cli`, and psql for Postgres.
"""

import argparse
import json
import re
import subprocess
import sys
from pathlib import Path
from typing import Any

from breaks import KINDS, LIMIT, Query
from data import Database, load, queries

Report = dict[str, Any]


def audit(binary: Path, database: Database, sql: str) -> Report:
    command = [str(binary), "audit", "--json", "--db", database.address, "--sql", sql]
    report: Report = json.loads(
        subprocess.run(command, capture_output=True, check=False).stdout
    )
    if "error" in report:
        # It then counts as a query that was stopped, and as a mistake that was missed.
        print(f"No report: {report['error']['message']}\n{sql}", file=sys.stderr)
        return {"findings": [], "action": {"level": "do-not-execute"}, "joint": None}
    return report


def warnings(report: Report) -> list[str]:
    return [
        finding["code"] for finding in report["findings"] if finding["level"] != "note"
    ]


def true_joint(database: Database, query: Query) -> int:
    """The rows that it returns before any limit or, if it adds them all up, those that it adds."""
    if re.search(r"^(group|order) by", query.sql, re.MULTILINE):
        return len(query.result)
    return database.count("select count(*)" + query.sql[query.sql.index("\nfrom ") :])


def as_written(
    binary: Path, database: Database, named: dict[str, Query], verbose: bool
) -> str:
    stopped = warned = close = 0
    for name, query in named.items():
        report, truth = audit(binary, database, query.sql), true_joint(database, query)
        action, joint = report["action"]["level"], (report["joint"] or {}).get("count")
        stopped += action == "do-not-execute"
        warned += bool(warnings(report))
        close += joint is not None and truth / 2 <= joint <= truth * 2
        if verbose:
            print(
                f"{name}: {action}, {joint} rows for {truth}",
                *warnings(report),
                flush=True,
            )
    return f"{stopped} | {warned} | {close} of {len(named)}"


def broken(
    binary: Path, database: Database, named: dict[str, Query], verbose: bool
) -> list[str]:
    cells, all_caught = [], []
    for kind in KINDS:
        caught = []
        for name, query in named.items():
            for sql in kind.variants(query):
                caught.append(
                    not set(warnings(audit(binary, database, sql))).isdisjoint(
                        kind.codes
                    )
                )
                if verbose and not caught[-1]:
                    lines = [
                        line
                        for line in sql.split("\n")
                        if line not in query.sql.split("\n")
                    ]
                    print(f"{name} missed:", *map(str.strip, lines), flush=True)
        cells.append(f"{sum(caught)} of {len(caught)}")
        all_caught += caught
    return [*cells, f"{sum(all_caught) / max(len(all_caught), 1):.0%}"]


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("databases", nargs="+", type=Database)
    parser.add_argument("--bin", type=Path, default=Path("target/release/headcount"))
    parser.add_argument(
        "--scale", type=float, default=0.3, help="1 is six million line items"
    )
    parser.add_argument(
        "--no-foreign-keys", action="store_true", help="index, but declare none"
    )
    parser.add_argument(
        "--only", default="", help="the queries whose names match this pattern"
    )
    parser.add_argument(
        "--unbroken", action="store_true", help="leave the broken queries out"
    )
    parser.add_argument(
        "--verbose", action="store_true", help="list each query, and each miss"
    )
    args = parser.parse_args()
    if empty := [database for database in args.databases if not database.has_tables()]:
        load(empty, args.scale, not args.no_foreign_keys)

    plain, columns = [], []
    for database in args.databases:
        named = {}
        for name, text in queries(args.scale).items():
            if re.search(args.only, name):
                sql = database.spelling(text)
                named[name] = Query(
                    sql, database.rows(LIMIT.sub("", sql)), database.is_postgres
                )
        plain.append(
            f"{database.engine} | {as_written(args.bin, database, named, args.verbose)}"
        )
        if not args.unbroken:
            columns.append(
                [database.engine, *broken(args.bin, database, named, args.verbose)]
            )

    table(["Engine | Stopped | With a warning | Joint within 2×", *plain])
    if columns:
        names = ["Mistakes caught", *(kind.name for kind in KINDS), "All"]
        table([" | ".join(row) for row in zip(names, *columns)])


def table(rows: list[str]) -> None:
    rule = " | ".join("---" for _ in rows[0].split("|"))
    print("", *(f"| {row} |" for row in [rows[0], rule, *rows[1:]]), sep="\n")


if __name__ == "__main__":
    main()
