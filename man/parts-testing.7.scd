parts-testing(7)

# NAME

parts-testing - how parts is tested, and how to run the tests

# DESCRIPTION

Commands are given from the root of the source tree. *./bootstrap test* installs
what it needs, builds, and runs the unit and command-line tests. *.ci/run* does
that and the rest; name stages to run only those: *style*, *lint*,
*tests*, *differential*, *sanitizers*.

Expected values come from ClickHouse. It wrote _testdata/server_ from
_testdata/shop.sql_, by way of _tests/differential/make_testdata.py_, and release
18.16 wrote _testdata/old_server_. _testdata/format_1_ holds parts that the first
release of *parts* wrote, which every later one must read.

Warnings are errors only with *-DPARTS_WERROR=ON*, as in CI. Each directory, in
_lib/index_, _lib/rows_ and _formats/storage_ with those below it, is compiled as one unit, so its private names must differ; for quick rebuilds of
single files, configure with *-DCMAKE_UNITY_BUILD=OFF*.

# AGAINST CLICKHOUSE

_tests/differential_ loads ClickHouse 26.7 as a library, which npm installs on
first use. A scenario is a _.sql_ file that builds a table; the suite compares
rows, indexes, projections and plans with ClickHouse's own. A function in
_situations/_ plays out what an operator would do on a whole server, follows the
printed steps, and counts the rows afterwards.

```
tests/differential/run.py build/parts [WORD...]
tests/differential/random_tables.py build/parts --count 200
```

Each _random\_\*.py_ draws its cases from seeds, and CI runs a few of each.

_tests/differential/bucket.py build/parts_ follows the bucket recipe of
*parts-storage*(7) against an S3 server that it starts on the loopback address. It
needs SeaweedFS and rclone on the PATH, and is not part of the usual tests.

# FAULTS

_tests/cli/test_faults.py_ runs *merge*, *materialize* and *salvage* with the
first call that changes the disk failing, then the second, and so on. It does
the same with a full disk, SIGKILL, SIGINT and SIGTERM, and stops a run at each
call while a second one writes to the same directory. The sources must be
unchanged, no partial part may be visible, and a rerun must give the bytes of an
undisturbed run.

_tests/cli/test_damage_sweep.py_ flips, cuts, empties and removes each file of
some sample parts, under a memory cap. *check* must name the file, and *salvage*
must write no row that the part did not have.

# SANITIZERS

```
./bootstrap tools
./bootstrap preset asan    # all tests, under ASan and UBSan
./bootstrap preset tsan    # a merge of many windows, under TSan
```

The presets are in _.presets.json_. CI runs *tsan* and *asan-short*: the merge tests,
every command on every sample table, and the fuzzers' seeds and findings.

# FUZZING

The libFuzzer targets are *sql*, *metadata*, *codecs*, *serializations*, *states*,
*packed*, *indexes* and *storage*. They start behind the checksums, and run under ASan and UBSan.

```
./bootstrap build
./bootstrap preset fuzz
tests/fuzz/fuzz.py codecs --seconds 600
```

A finding is saved in _tests/fuzz/regressions_, and CTest replays it from then
on. CTest also gives each target its seeds once.

# SEE ALSO

*parts*(1), *parts-internals*(7)
