"""Replicated tables, on two real replicas. They are ClickHouse 18.16's; see replicas.py.

Starting them takes seconds, so each situation plays several steps, each on a table of its own.
"""

from __future__ import annotations

import itertools
import shutil
import subprocess
from collections.abc import Callable
from pathlib import Path

from client import serving
from engine import EngineError
from fixtures import expect, expect_equal
from replicas import Cluster, Old, Replica, wait_until
from server import Server

STOPPED = "--writes-are-stopped"
MANUAL = Path(__file__).parents[3] / "man/parts-recipes.7.md"


class Pair:
    def __init__(self, server: Server, a: Old, b: Old) -> None:
        self.server, self.a, self.b = server, a, b
        self.names = (f"t{number}" for number in itertools.count())
        self.name = ""

    def new_table(self, kind: str = "") -> None:
        self.name = next(self.names)
        shutil.rmtree(self.server.out, ignore_errors=True)
        engine = f"Replicated{kind}MergeTree('/{self.name}', '{{replica}}') PARTITION BY intDiv(k, 1000000) ORDER BY k"
        for replica in (self.a, self.b):
            replica.sql(
                "CREATE DATABASE IF NOT EXISTS d", f"CREATE TABLE d.{self.name} (k UInt32, v UInt64) ENGINE = {engine}"
            )

    @property
    def table(self) -> Path:
        return self.a.directory(self.name)

    def on(self, replica: Replica, *statements: str) -> str:
        return replica.sql(*(sql.replace("d.t", f"d.{self.name}") for sql in statements))

    def insert(self, replica: Replica, first: int, count: int = 100, value: str = "1") -> None:
        self.on(replica, f"INSERT INTO d.t SELECT number + {first}, {value} FROM numbers({count})")

    def expect_on_both(self, query: str, answer: str) -> None:
        answers = [self.on(replica, "SYSTEM SYNC REPLICA d.t", query) for replica in (self.a, self.b)]
        expect_equal(f"{self.name}: {query}", answers, [answer] * 2)

    def merge(self, *flags: object) -> None:
        self.server.run("merge", self.table, "--output", self.server.out, *flags)

    def install(self, *flags: object, exits: tuple[int, ...] = (0,), query: Callable[[str], str] | None = None) -> None:
        with serving(query or self.a.query) as client:
            self.server.run("install", self.server.out, "--client", client, *flags, exits=exits)

    def damage(self, replica: Replica, part: str) -> None:
        with open(replica.directory(self.name) / part / "v.bin", "r+b") as file:
            file.seek(300000)
            file.write(b"oops")


def a_merge_and_its_undo(pair: Pair) -> None:
    """Only the small, older parts are merged, and the newer one must stay newer."""
    pair.new_table("Replacing")
    for first, count, value in ((0, 10, "1"), (10, 10, "1"), (0, 5000, "2"), (1000000, 10, "2")):
        pair.insert(pair.a, first, count, value)
    pair.merge("--max-part-size", "4K")
    pair.install(exits=(4,))
    for flags, parts in (((), 3), ((), 3), (("--undo",), 4), (("--clean",), 4)):
        pair.install(STOPPED, *flags)
        pair.expect_on_both("SELECT uniqExact(_part) FROM d.t", str(parts))
        pair.expect_on_both("SELECT count(), min(v) FROM d.t FINAL", "5010\t2")
    expect_equal("tables", pair.a.sql("SHOW TABLES FROM d LIKE 'parts%'"), "")


def changes_since_the_write(pair: Pair) -> None:
    pair.new_table("Replacing")
    pair.insert(pair.a, 0)
    pair.on(pair.a, "SYSTEM STOP FETCHES d.t")
    pair.insert(pair.b, 0, value="2")
    pair.insert(pair.a, 100)
    pair.merge()
    pair.install(STOPPED, exits=(4,))
    pair.on(pair.a, "SYSTEM START FETCHES d.t", "SYSTEM SYNC REPLICA d.t")
    pair.install(STOPPED, exits=(4,))
    shutil.rmtree(pair.server.out)
    pair.merge()
    pair.insert(pair.a, 50, value="3")
    pair.install(STOPPED)
    pair.expect_on_both("SELECT countIf(v = 2), countIf(v = 3) FROM d.t FINAL", "50\t100")


def a_delete_that_waits_in_keeper(pair: Pair) -> None:
    pair.new_table()
    pair.insert(pair.a, 0)
    pair.insert(pair.a, 100)
    pair.merge()
    pair.on(pair.b, "ALTER TABLE d.t DELETE WHERE k < 100")
    pair.install(STOPPED, exits=(4,))


def a_client_of_the_other_replica(pair: Pair) -> None:
    pair.new_table()
    pair.insert(pair.a, 0)
    pair.insert(pair.a, 100)
    pair.expect_on_both("SELECT count() FROM d.t", "200")
    pair.merge()
    pair.install(STOPPED, exits=(4,), query=pair.b.query)
    pair.expect_on_both("SELECT count(), uniqExact(_part) FROM d.t", "200\t2")


def the_client_is_lost(pair: Pair) -> None:
    """After each statement that changes anything, and the one before it. The same command then finishes the work."""
    for last, has_run in itertools.product(range(1, 6), (False, True)):
        pair.new_table()
        pair.insert(pair.a, 0)
        pair.insert(pair.a, 100)
        pair.merge()
        changes = 0

        def query(sql: str) -> str:
            nonlocal changes
            is_change = not sql.startswith(("SELECT", "EXISTS"))
            changes += is_change
            answer = pair.a.query(sql) if changes < last or (changes == last and is_change and has_run) else ""
            if changes >= last:
                raise EngineError("Code: 32. Attempt to read after eof")
            return answer

        pair.install(STOPPED, exits=(3,), query=query)
        pair.expect_on_both("SELECT count() FROM d.t", "200")
        pair.install(STOPPED)
        pair.expect_on_both("SELECT count(), uniqExact(_part) FROM d.t", "200\t1")
    expect_equal("tables", pair.a.sql("SHOW TABLES FROM d LIKE 'parts%'"), "")


def the_program_is_killed(pair: Pair) -> None:
    """At some of its file operations. The merge drops duplicates, so the rows show which side of the swap it is on."""
    faulty = pair.server.parts.binary.parent / "tests/parts_faulty"
    for position in itertools.count(3, 7):
        pair.new_table()
        pair.insert(pair.a, 0)
        pair.insert(pair.a, 0, 150)
        pair.merge("--deduplicate")
        env = {"PARTS_FAULT": "9", "PARTS_FAULT_AT": str(position)}
        with serving(pair.a.query) as client:
            command = [faulty, "install", pair.server.out, "--client", client, STOPPED]
            status = subprocess.run(list(map(str, command)), env=env, capture_output=True).returncode
        pair.expect_on_both("SELECT count() IN (150, 250) FROM d.t", "1")
        pair.install(STOPPED)
        pair.expect_on_both("SELECT count() FROM d.t", "150")
        if status == 0:
            return expect(position > 20, "too few operations were tried")


def a_broken_part_is_fetched(pair: Pair) -> None:
    """Its salvage is refused. Once it is moved away, check --client misses it, and a restart fetches it."""
    pair.new_table()
    pair.insert(pair.a, 0, 100000, "intHash64(number)")
    pair.expect_on_both("SELECT count() FROM d.t", "100000")
    pair.damage(pair.a, "0_0_0_0")
    pair.server.run("salvage", pair.table / "0_0_0_0", "--output", pair.server.out, exits=(1,))
    pair.install(STOPPED, exits=(4,))
    pair.a.stop()
    pair.server.run("repair", pair.table)
    unchecked = pair.server.json("check", pair.table)["tables"][0]["not_checked"]
    expect(any("Keeper lists" in item["cause"] for item in unchecked), "check does not say that it did not ask Keeper")
    pair.a.start()
    pair.expect_on_both("SELECT count(), uniqExact(v) FROM d.t", "100000\t100000")
    (pair.table / "0_0_0_0").rename(pair.server.home / "lost")
    with serving(pair.a.query) as client:
        (finding,) = pair.server.json("check", pair.table, "--client", client, exits=(1,))["tables"][0]["findings"]
        expect_equal("finding", (finding["kind"], finding["part"]), ("missing_part", "0_0_0_0"))
        pair.on(pair.a, "SYSTEM RESTART REPLICA d.t")
        pair.expect_on_both("SELECT count() FROM d.t", "100000")
        pair.server.run("check", pair.table, "--client", client)


def a_part_that_no_replica_has(pair: Pair) -> None:
    """As the recipe says: the broken copy leaves each replica, and the salvage of one is installed."""
    pair.new_table()
    pair.insert(pair.a, 0, 100000, "intHash64(number)")
    pair.insert(pair.a, 100000)
    pair.expect_on_both("SELECT count() FROM d.t", "100100")
    for replica in (pair.a, pair.b):
        pair.damage(replica, "0_0_0_0")
        replica.stop()
        pair.server.run("repair", replica.directory(pair.name))
    for replica in (pair.a, pair.b):
        replica.start()
    wait_until(lambda: pair.a.sql("SELECT min(active_replicas) FROM system.replicas") == "2", "both replicas")
    broken = pair.table / "detached/broken_0_0_0_0"
    saved = pair.server.json("salvage", broken, "--output", pair.server.out, exits=(1,))["parts"][0]["rows"]
    pair.install(STOPPED)
    pair.expect_on_both("SELECT count() FROM d.t", str(saved + 100))


def on_two_replicas(server: Server) -> None:
    steps = (
        a_merge_and_its_undo, changes_since_the_write, a_delete_that_waits_in_keeper, a_client_of_the_other_replica,
        a_broken_part_is_fetched, a_part_that_no_replica_has, the_client_is_lost, the_program_is_killed,
    )  # fmt: skip
    with Cluster(server.home) as cluster:
        pair = Pair(server, cluster.old("a"), cluster.old("b"))
        for step in steps:
            try:
                step(pair)
            except Exception as failure:
                failure.args = (f"{step.__name__}: {failure}",)
                raise


def keeper_has_lost_its_metadata(server: Server) -> None:
    """The recipe's statement, on a replica of the reference engine. That has no system.zookeeper for check --client."""
    statement = "SYSTEM RESTORE REPLICA shop.events"
    expect(statement in MANUAL.read_text(), "the recipe has changed")
    with Cluster(server.home) as cluster:
        a = cluster.new("a")
        a.sql("CREATE DATABASE shop", "CREATE TABLE shop.events (k UInt32) ENGINE = MergeTree ORDER BY k")
        a.sql(*(f"INSERT INTO shop.events SELECT number FROM numbers({first}, 100)" for first in (0, 100)))
        a.replicate("shop.events")
        for daemon in (a, cluster.keeper):
            daemon.stop()
        shutil.rmtree(cluster.keeper.home / "data")
        table = a.directory("events", "shop")
        server.run("check", table)
        subprocess.run(["cp", "-alL", table, server.home / "copy"], check=True)
        cluster.keeper.start()
        a.start()
        a.sql(statement)
        expect_equal("rows", a.sql("SELECT count() FROM shop.events"), "200")
        server.run("diff", table, server.home / "copy")


BLIND = [on_two_replicas, keeper_has_lost_its_metadata]
