"""The TPC-H tables and queries, on either engine. `tpchgen-cli`, from PyPI, makes the rows."""

import csv
import re
import sqlite3
import subprocess
import tempfile
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).parent
FOREIGN_KEY = re.compile(r",\s*(foreign key \(([^)]*)\) references \w+ \([^)]*\))")


@dataclass(frozen=True)
class Database:
    """A Postgres URL, or the path of a SQLite file."""

    address: str

    @property
    def is_postgres(self) -> bool:
        return self.address.startswith("postgres")

    @property
    def engine(self) -> str:
        return "Postgres" if self.is_postgres else "SQLite"

    def rows(self, sql: str) -> list[list[str]]:
        if self.is_postgres:
            command = [
                "psql",
                "-XqAt",
                "-F",
                "\t",
                "-v",
                "ON_ERROR_STOP=1",
                self.address,
                "-c",
                sql,
            ]
            printed = subprocess.run(
                command, check=True, stdout=subprocess.PIPE, text=True
            ).stdout
            return [line.split("\t") for line in printed.splitlines()]
        with closing(sqlite3.connect(self.address, isolation_level=None)) as file:
            return [[str(value) for value in row] for row in file.execute(sql)]

    def count(self, sql: str) -> int:
        return int(self.rows(sql)[0][0])

    def has_tables(self) -> bool:
        catalog = (
            "pg_class where relname" if self.is_postgres else "sqlite_master where name"
        )
        return self.count(f"select count(*) from {catalog} = 'lineitem'") > 0

    def copy(self, table: str, source: Path) -> None:
        if self.is_postgres:
            self.rows(f"\\copy {table} from '{source}' csv header")
            return
        with (
            closing(sqlite3.connect(self.address)) as file,
            source.open(newline="") as text,
            file,
        ):
            records = csv.reader(text)
            marks = ", ".join("?" for _ in next(records))
            file.executemany(f"insert into {table} values ({marks})", records)

    def spelling(self, sql: str) -> str:
        """The query in this engine's SQL."""
        if self.is_postgres:
            return sql
        sql = re.sub(
            r"extract\(year from (\w+)\)", r"cast(strftime('%Y', \1) as integer)", sql
        )
        return sql.replace("date '", "'")


def load(databases: list[Database], scale: float, has_foreign_keys: bool) -> None:
    """Makes the tables, with an index for each key."""
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run(
            ["tpchgen-cli", "csv", "-q", "-s", str(scale), "-o", folder], check=True
        )
        for database in databases:
            tables = re.finditer(
                r"create table (\w+) [^;]*", (HERE / "tables.sql").read_text()
            )
            for table in tables:
                load_table(
                    database,
                    table[0],
                    Path(folder, f"{table[1]}.csv"),
                    has_foreign_keys,
                )
            database.rows("vacuum analyze" if database.is_postgres else "analyze")


def load_table(
    database: Database, definition: str, source: Path, has_foreign_keys: bool
) -> None:
    # Postgres checks a key far faster once the rows are in, and SQLite can't add one later.
    is_inline = has_foreign_keys and not database.is_postgres
    database.rows(definition if is_inline else FOREIGN_KEY.sub("", definition))
    database.copy(source.stem, source)
    keys = FOREIGN_KEY.findall(definition)
    indexed = re.findall(r"primary key \(([^)]*)\)", definition)
    for key, columns in keys:
        if not any(index.startswith(columns) for index in indexed):
            name = "by_" + columns.replace(", ", "_")
            database.rows(f"create index {name} on {source.stem} ({columns})")
            indexed.append(columns)
        if has_foreign_keys and not is_inline:
            database.rows(f"alter table {source.stem} add {key}")


def queries(scale: float) -> dict[str, str]:
    """By name, in Postgres's SQL."""
    text = (
        (HERE / "queries.sql")
        .read_text()
        .replace("{fraction}", f"{0.0001 / scale:.10f}")
    )
    return dict(re.findall(r"-- (q\d\d):[^\n]*\n([^;]*);", text))
