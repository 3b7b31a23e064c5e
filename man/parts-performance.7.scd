parts-performance(7)

# NAME

parts-performance - how fast parts is, how that is measured, and how to use more machines

# METHOD

```
tests/bench/bench.py build/parts
```

This builds each table in _tests/bench/workloads_ with ClickHouse 26.7, then
times both merges of the same parts in turns, from the page cache. Six tables
hold numbers and short strings. The eleven in _field_ are modelled on tables in
production: logs with indexes, JSON, vectors, aggregate states, deleted rows. The
first line of each file says what it holds.

ClickHouse is timed for *OPTIMIZE FINAL* alone, with the faster of its two
algorithms, and builds no column statistics. *parts* is timed as a whole process,
and builds the basic ones. Neither syncs. The last line of the output has the geometric mean of the speedups
and the slowest workload.

The *serial fraction* is the longest chain of dependent work, as a share of all
the work in a run on one thread. A fraction _s_ limits any number of cores to
1/_s_ times the speed of one. It is a model: it ignores memory bandwidth and the
disk. A build with *-DPARTS_CRITICAL_PATH=OFF* leaves the measuring out, and its
JSON field *serial_fraction* is null.

# MERGES

The median of three runs, on 2 virtual cores of an AMD EPYC (Debian 12, GCC 12).
The machine is shared: between benchmarks, a speedup has moved by up to a half.

[[ *Workload*
:] *ClickHouse, s*
:] *parts, s*
:] *Speedup*
:] *By CPU*
:] *MiB*
:] *Serial*
|  logs
:  2.55
:  0.51
:  5.0
:  2.8
:  15
:  0.10
|  narrow
:  4.87
:  1.06
:  4.6
:  2.3
:  20
:  0.08
|  projections
:  4.22
:  1.03
:  4.1
:  2.3
:  56
:  0.07
|  replacing
:  1.78
:  0.45
:  4.0
:  2.1
:  27
:  0.06
|  tiny_parts
:  1.57
:  0.30
:  5.2
:  3.1
:  30
:  0.16
|  wide
:  14.40
:  2.18
:  6.6
:  4.0
:  25
:  0.01
|  aggregating
:  1.82
:  0.42
:  4.3
:  2.4
:  57
:  0.15
|  deletes
:  0.93
:  0.40
:  2.3
:  1.2
:  20
:  0.13
|  embeddings
:  0.90
:  0.30
:  3.0
:  1.7
:  46
:  0.74
|  hits
:  2.20
:  0.73
:  3.0
:  1.5
:  44
:  0.05
|  huge_and_tiny
:  1.50
:  0.49
:  3.1
:  1.6
:  22
:  0.18
|  json_dense
:  0.95
:  0.25
:  3.8
:  2.6
:  20
:  0.20
|  lc_high
:  1.86
:  0.36
:  5.1
:  2.9
:  53
:  0.38
|  metrics
:  2.51
:  0.56
:  4.5
:  2.3
:  23
:  0.07
|  otel_logs
:  3.65
:  0.83
:  4.4
:  2.4
:  59
:  0.07
|  partitions
:  2.32
:  0.76
:  3.0
:  1.8
:  19
:  0.10
|  prefix_keys
:  0.79
:  0.38
:  2.1
:  1.1
:  55
:  0.14

The geometric mean of the speedups is 3.8: 4.8 for the first six, and 3.4 for those
in _field_. Each result has the size of ClickHouse's, to within 1%. The hash of a
file is one chain, so a table that is mostly one column cannot keep many cores busy.

# SCALE

One run of each.

[[ *Merge*
:] *Seconds*
:] *MiB*
|  4 million rows, vertical
:  0.21
:  19
|  40 million rows, vertical
:  2.12
:  19
|  1,000 columns
:  0.22
:  15
|  10,000 columns
:  2.30
:  70
|  3,000 parts, 256 descriptors
:  0.42
:  31
|  30,000 parts, 256 descriptors
:  3.26
:  136
|  _wide_, horizontal
:  2.07
:  334

ClickHouse's horizontal merge of _wide_ grows by 1,213 MiB.

# OTHER COMMANDS

```
tests/bench/check_cpu.py build/parts
tests/bench/jobs.py build/parts cat
tests/bench/jobs.py build/parts rewrite
```

*check* takes 0.4 to 1.4 times the CPU time of CHECK TABLE on 14 of the workloads. It
takes 2.2 times on _lc_high_, and 3.0 on _otel_logs_ and _projections_, whose indexes
and projections it computes again from the rows.

*cat* takes no more CPU time than SELECT on any workload. SELECT takes 1.0 to 13.5
times as much for TSV, and 1.2 to 3.5 times for Native.

*rewrite* under other keys, within 256 MiB, is 3.5 times as fast as INSERT SELECT and
OPTIMIZE FINAL on _narrow_, and 2.0 times on _hits_.

On _tiny_parts_, *inspect* and *explain-projection* are 7 and 9 times as fast as
ClickHouse opening the directory and answering.

# WHERE THE TIME GOES

A merge reads its sources in windows of about 2 MiB or 32,768 rows, which stay in
a core's cache from decompression to compression. Indexes, statistics and rebuilt
projections are fed from the same windows. On tables of plain values the codecs
and the checksums take more than half of the CPU time, and LZ4's compressor alone a
third or more. Its faster settings would make the parts larger for good, so only
scratch files use them.

Granules that no other source reaches into keep their compressed blocks, once the
stretch is at least 40% of a window. They are still decompressed and verified.
LowCardinality, Variant, Dynamic and JSON columns are always encoded again, and so
is every column of a part with deleted rows or pending changes.

# MEMORY

Every allocation counts by its real size. One that would take the process past
*--memory-limit*, or past the limit of its control group, ends the command with
exit 4 before the memory is touched.

A command plans on 40 MiB for its rows, or with a limit on 70% of what is left
after 12 MiB for the program. That amount decides the algorithm, how many sources
a pass reads, the size of sorted runs, and how many partitions, projections and
columns run side by side. A limit also lowers the threads to one for each 10 MiB
of it. The bytes of the result can depend on the limit, but never on the threads.

[[ *Large input*
:[ *What happens*
|  A burst of long values
:  Marks and block headers show it beforehand, and batches shrink
|  Millions of rows with one key
:  The engine's rule folds them a window at a time
|  More sources than fit, or than 128
:  Groups of them merge into scratch parts first
|  A projection to sort
:  Sorted runs go to a scratch file in the output directory

These must fit at once: one value with a few copies of it, one LowCardinality
dictionary for each open source, one granule of a compact part, one granule of
the columns of a skip index, and under *--deduplicate* all rows with one key.

# CORES AND DISKS

The default number of threads is that of the cores which the process may use, or
its control group's CPU quota if that is lower.

Reading leaves access times alone where the user owns the file or is root. Files
are read ahead in pieces of 1 MiB, and marked as read once, so that from
Linux 6.3 on they do not push a running server's pages out of the cache. Unless
*--no-fsync* is given, each 8 MiB of output starts on its way to the disk at once,
and leaves the cache when it is there.

# MORE MACHINES

Partitions are independent, and the output does not depend on the cores. With
_$table_ and _$out_ on storage that all of _$hosts_ see, GNU parallel spreads them
(the host *:* is this one):

```
parts merge "$table" --dry-run --format json | jq -r '.parts[].partition_id' |
    parallel --quote --jobs 1 --sshlogin "$hosts" \\
        parts merge "$table" --output "$out" --partition {}
```

# SEE ALSO

*parts-merge*(1), *parts-internals*(7)
