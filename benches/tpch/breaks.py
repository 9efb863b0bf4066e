"""Ways to break a query, for each kind of mistake. They go by its text and its result alone."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass

LINK = re.compile(r"(?:\w+\.)?[a-z]+_[a-z]+key = (?:\w+\.)?[a-z]+_[a-z]+key")
FROM = re.compile(r"from (\w+(?: \w\d)?(?:, \w+(?: \w\d)?)*)\s+where ")
ORDER = re.compile(r"\s*order by [^()]*$")
LIMIT = re.compile(r"\s*limit \d+$")

# From the finest table on: its key, and a table that has several rows for each value of that.
MANY = [
    ("lineitem", "l_partkey", "ps_partkey as more_key from partsupp"),
    ("partsupp", "ps_partkey", "l_partkey as more_key from lineitem"),
    ("orders", "o_orderkey", "l_orderkey as more_key from lineitem"),
    ("customer", "c_nationkey", "s_nationkey as more_key from supplier"),
]
# For a foreign key, another key of its table that a hasty join might take for it.
OTHER_KEY = {
    "l_orderkey": "l_partkey",
    "l_partkey": "l_suppkey",
    "l_suppkey": "l_partkey",
    "o_custkey": "o_orderkey",
    "ps_partkey": "ps_suppkey",
    "ps_suppkey": "ps_partkey",
    "s_nationkey": "s_suppkey",
    "c_nationkey": "c_custkey",
    "n_regionkey": "n_nationkey",
}


@dataclass(frozen=True)
class Query:
    sql: str
    # Its rows, without any limit.
    result: list[list[str]]
    is_on_postgres: bool

    @property
    def shown_key(self) -> str | None:
        """A key among the columns that it shows, if a limit cuts its rows."""
        key = re.search(r"[a-z]+_[a-z]+key", self.sql.split("from")[0])
        return key[0] if key and LIMIT.search(self.sql) else None


def grain(query: Query) -> Iterator[str]:
    """One more table is joined under a sum or a count, and has several rows for each."""
    tables = FROM.search(query.sql)
    if not tables or not re.search(r"sum\(|count\(\*", query.sql):
        return
    aliases = {item.split()[0]: item.split()[-1] for item in tables[1].split(", ")}
    for table, key, more in MANY:
        if table in aliases:
            link = f"more_key = {aliases[table]}.{key}"
            start = f"from {tables[1]}, (select {more}) as more where "
            rest = query.sql[tables.end() :]
            is_all_alternatives = rest.startswith("(")
            where = (
                f"{link} and ({rest})" if is_all_alternatives else f"{link} and {rest}"
            )
            yield query.sql[: tables.start()] + start + where
            return


def join(query: Query) -> Iterator[str]:
    """Each condition between two tables is left out, and then written with the wrong key."""
    for link in dict.fromkeys(LINK.findall(query.sql)):
        written = re.compile(rf"\b{re.escape(link)}\b")
        yield written.sub("1 = 1", query.sql)
        key = next((key for key in re.findall(r"\w+", link) if key in OTHER_KEY), None)
        if key:
            wrong = re.sub(rf"\b{key}\b", OTHER_KEY[key], link, count=1)
            yield written.sub(wrong, query.sql)


def null(query: Query) -> Iterator[str]:
    """No discount is stored as NULL, or a tenth of the rows have no value to be sorted by."""
    if "(1 - l_discount)" in query.sql:
        yield query.sql.replace("(1 - l_discount)", "(1 - nullif(l_discount, 0))")
    if key := query.shown_key:
        direction = "desc" if query.is_on_postgres else "asc"
        yield query.sql.replace(
            "order by ", f"order by nullif({key} % 10, 0) {direction}, "
        )


def values(query: Query) -> Iterator[str]:
    """A number is text, where it is compared or sorted."""
    compared = re.sub(
        r"(l_quantity) ([<>]=?) (\d+)", r"cast(\1 as text) \2 '\3'", query.sql
    )
    if compared != query.sql:
        yield compared
    if key := query.shown_key:
        yield query.sql.replace("order by ", f"order by cast({key} as text) desc, ")


def tie(query: Query) -> Iterator[str]:
    """The first row is taken, by the first column whose least value several rows have."""
    for position, column in enumerate(zip(*query.result), start=1):
        are_numbers = all(re.fullmatch(r"-?[\d.]+", value) for value in column)
        least = min(column, key=float) if are_numbers else min(column)
        if column.count(least) > 1:
            yield f"{ORDER.sub('', query.sql)}\norder by {position} limit 1"
            return


@dataclass(frozen=True)
class Kind:
    name: str
    variants: Callable[[Query], Iterator[str]]
    # A warning or an error with one of these codes catches it.
    codes: tuple[str, ...]


KINDS = [
    Kind("The grain changes", grain, ("fan-out", "join-condition")),
    Kind("The join is not the one meant", join, ("join-condition", "fan-out")),
    Kind("NULL takes a value with it", null, ("null-loss",)),
    Kind("Values don't compare as they look", values, ("number-as-text",)),
    Kind("A limit cuts through a tie", tie, ("truncated",)),
]
