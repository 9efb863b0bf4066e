"""Writes one table with pyarrow, DuckDB and openpyxl, and holds headcount's counts against DuckDB's.

Usage: peers.py BINARY FOLDER
"""

import json
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import duckdb
import openpyxl  # type: ignore[import-untyped, unused-ignore]
import pyarrow as pa  # type: ignore[import-untyped, unused-ignore]
import pyarrow.parquet as pq  # type: ignore[import-untyped, unused-ignore]

TABLE = """
create table t as select
    n as id,
    nullif(n % 7, 3)::tinyint as small,
    (n * 1431655)::uinteger as unsigned,
    (n % 1000 / 10)::float as single,
    nullif(n % 977, 5) / 8 as double,
    (nullif(n % 500, 7) * 0.01 - 2)::decimal(4, 2) as price,
    (n * 1234.5678)::decimal(18, 4) as amount,
    (n * -98765.4321)::decimal(30, 6) as huge,
    case when n % 13 > 0 then ['DE', 'FR', 'Österreich'][n % 3 + 1] end as country,
    'name ' || n as name,
    case when n % 9 > 0 then n % 2 = 0 end as paid,
    date '1965-01-01' + (n * 9)::int as day,
    case when n % 17 > 0 then timestamp '1969-12-01' + n * interval '3601.25 seconds' end as moment,
    (timestamp '2024-01-01' + n * interval '1 hour')::timestamp_ms as millis,
    (timestamp '2024-01-01' + n * interval '1 microsecond')::timestamp_ns as nanos,
    timestamptz '2024-03-30 00:00:00+02' + n * interval '1 minute' as zoned,
    time '00:00' + n * interval '20 seconds' as clock,
    md5(n::text)::uuid as code,
    {'city': 'c' || n % 4, 'floor': nullif(n % 5, 0)} as home,
    case when n % 6 > 0 then [1, null, n % 4][:n % 5] end as tags
from range(1, 3001) r(n)
"""

# Each means the same in both dialects.
PLAIN = [
    "id between 1990 and 2010",
    "small <> 2",
    "small is null",
    "unsigned > 3000000000",
    "single = 0.1 or single > 99.7",
    "double >= 60.125",
    "price = -1.93 or price in (0.07, 2.99)",
    "price < -0.1",
    "amount > 1234567.8",
    "huge <= -98765432.1",
    "country in ('DE', 'Österreich')",
    "country is null",
    "name like 'name 2_5%'",
    "not paid",
    "day between '1969-12-25' and '1990-06-01'",
    "moment < '1970-01-01'",
    "moment >= '1970-01-05 16:17:50.5'",
    "millis > '2024-01-03' and millis <= '2024-01-04T06:00:00'",
    "millis = '2024-02-01'",
]
TYPED = [
    "nanos > '2024-01-01 00:00:00.0015'",
    "zoned < '2024-03-30 12:00:00+01:00'",
    "clock >= '12:00:00'",
    "code = 'c4ca4238-a0b9-2382-0dcc-509a6f75849b'",
]
# Each in headcount's SQL, and in DuckDB's.
NESTED = [
    (
        '"home.floor" > 2 and "home.city" = \'c1\'',
        "home.floor > 2 and home.city = 'c1'",
    ),
    ("json_array_length(tags) in (0, 2)", "len(tags) in (0, 2)"),
    ("tags is null", "tags is null"),
    ("3 in (select value from json_each(tags))", "list_contains(tags, 3)"),
]

PYARROW: list[dict[str, Any]] = [
    {},
    {"compression": "zstd", "row_group_size": 700, "data_page_version": "2.0"},
    {
        "compression": "gzip",
        "use_dictionary": False,
        "data_page_size": 512,
        "write_batch_size": 50,
    },
    {
        "compression": "brotli",
        "write_page_index": True,
        "store_decimal_as_integer": True,
    },
    {"compression": "gzip", "data_page_version": "2.0"},
    {"compression": "lz4", "use_deprecated_int96_timestamps": True},
    {"compression": "none", "write_statistics": False},
    {
        "use_dictionary": False,
        "column_encoding": {
            "id": "DELTA_BINARY_PACKED",
            "name": "DELTA_BYTE_ARRAY",
            "double": "BYTE_STREAM_SPLIT",
        },
    },
]
DUCKDB = [
    "compression snappy",
    "compression zstd, row_group_size 2048, parquet_version v2",
    "compression gzip",
    "compression lz4_raw",
    "partition_by (small)",
]


def write_parquet(db: duckdb.DuckDBPyConnection, folder: Path) -> Iterator[Path]:
    table = db.sql("from t").to_arrow_table()
    at = table.schema.get_field_index("country")
    table = table.set_column(at, "country", table["country"].dictionary_encode())
    at = table.schema.get_field_index("millis")
    table = table.set_column(at, "millis", table["millis"].cast(pa.timestamp("s")))
    for number, options in enumerate(PYARROW):
        path = folder / f"pyarrow{number}.parquet"
        pq.write_table(table, path, **options)
        yield path
    pq.write_to_dataset(table, folder / "dataset", partition_cols=["small"])
    yield folder / "dataset"
    for number, words in enumerate(DUCKDB):
        path = folder / f"duckdb{number}.parquet"
        db.execute(f"copy t to '{path}' (format parquet, {words})")
        yield path


def write_text(db: duckdb.DuckDBPyConnection, folder: Path) -> Iterator[Path]:
    rows = "select * replace (single::decimal(4, 1) as single) from t"
    for name in ("t.csv", "t.csv.gz", "t.jsonl"):
        db.execute(f"copy ({rows}) to '{folder / name}'")
        yield folder / name


def write_workbook(db: duckdb.DuckDBPyConnection, path: Path) -> Path:
    columns = "* exclude (nanos, zoned, code, home, tags) replace (single::decimal(4, 1) as single)"
    rows, book = db.sql(f"select {columns} from t"), openpyxl.Workbook()
    for row in [["The title"], [], rows.columns, *rows.fetchall()]:
        book.worksheets[0].append(row)
    book.save(path)
    return path


def faults(
    db: duckdb.DuckDBPyConnection,
    binary: str,
    path: Path,
    predicates: list[tuple[str, str]],
) -> Iterator[str]:
    command = [binary, "measure", "--json", "--timeout", "120s", "--db", str(path)]
    command += [f"--where={ours}" for ours, _ in predicates]
    report = json.loads(
        subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout
    )
    for (_, theirs), figure in zip(predicates, report["constraints"], strict=True):
        [(truth,)] = db.sql(f"select count(*) from t where {theirs}").fetchall()
        assert 0 < truth < 3000, f"{theirs} tells nothing"
        if (figure["count"], figure["rate_source"]) != (truth, "measured"):
            yield f"{path.name}: {theirs} is {truth}, not {figure['count']}"


def faults_of_long_numbers(
    db: duckdb.DuckDBPyConnection, binary: str, folder: Path
) -> Iterator[str]:
    """Whole numbers past 64 bits are refused until the user says how to compare them."""
    first, path = 2**63 + 1000, folder / "long.parquet"
    for kind in ("ubigint", "decimal(30, 0)"):
        rows = f"select ({first}::hugeint + n)::{kind} as id from range(50) r(n)"
        db.execute(f"copy ({rows}) to '{path}'")
        for flags, expected in [
            ([f"--where=id = {first}"], "bad-option"),
            ([f"--where=id = '{first}'", "--column-type=id=text"], 1),
            (["--where=id > 9e18", "--column-type=id=number"], 50),
        ]:
            command = [binary, "measure", "--json", "--db", str(path), *flags]
            done = subprocess.run(command, capture_output=True, check=False)
            report = json.loads(done.stdout)
            got = (
                report["error"]["code"] if done.returncode else report["joint"]["count"]
            )
            if got != expected:
                yield f"{kind} with {flags} gives {got}"


def main() -> None:
    binary, folder, db = sys.argv[1], Path(sys.argv[2]), duckdb.connect()
    db.execute("set timezone = 'UTC'")
    db.execute(TABLE)
    plain, typed = ([(sql, sql) for sql in group] for group in (PLAIN, TYPED))
    cases = [(path, plain + typed + NESTED) for path in write_parquet(db, folder)]
    cases += [(path, plain + typed) for path in write_text(db, folder)]
    cases += [(write_workbook(db, folder / "t.xlsx"), plain)]
    found = [fault for path, sql in cases for fault in faults(db, binary, path, sql)]
    found += faults_of_long_numbers(db, binary, folder)
    sys.exit("\n".join(found) or None)


if __name__ == "__main__":
    main()
