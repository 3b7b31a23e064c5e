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
algorithms, and builds no column statistics. *parts* is timed as a whole process.
Neither syncs. The last line of the output has the geometric mean of the speedups
and the slowest workload.

The *serial fraction* is the longest chain of dependent work, as a share of all
the work in a run on one thread. A fraction _s_ limits any number of cores to
1/_s_ times the speed of one. It is a model: it ignores memory bandwidth and the
disk. A build with *-DPARTS_CRITICAL_PATH=OFF* leaves the measuring out, and its
JSON field *serial_fraction* is null.

# MERGES

The median of three runs, on 2 cores of an Intel Xeon at 2.8 GHz (KVM,
Debian 12, GCC 12).

[[ *Workload*
:] *ClickHouse, s*
:] *parts, s*
:] *Speedup*
:] *By CPU*
:] *MiB*
:] *Serial*
|  logs
:  2.20
:  0.49
:  4.5
:  2.6
:  11
:  0.11
|  narrow
:  4.24
:  0.79
:  5.3
:  2.7
:  17
:  0.06
|  projections
:  4.68
:  0.94
:  5.0
:  2.6
:  48
:  0.09
|  replacing
:  3.04
:  0.61
:  5.0
:  2.7
:  26
:  0.12
|  tiny_parts
:  2.37
:  0.37
:  6.3
:  5.0
:  26
:  0.18
|  wide
:  18.27
:  1.77
:  10.3
:  5.3
:  22
:  0.01

The geometric mean of the speedups is 5.8. Each result has the size of
ClickHouse's, to within 0.2%. Only _wide_ could keep well over 16 cores busy: the
hash of a file is one chain, so the largest column bounds a narrow table.

# SCALE

[[ *Merge*
:] *Seconds*
:] *MiB*
|  4 million rows, vertical
:  0.18
:  17
|  40 million rows, vertical
:  1.38
:  18
|  1,000 columns
:  0.08
:  8
|  10,000 columns
:  0.77
:  37
|  3,000 parts, 256 descriptors
:  0.19
:  25
|  30,000 parts, 256 descriptors
:  1.82
:  108
|  _wide_, vertical
:  1.78
:  23
|  _wide_, horizontal
:  1.78
:  318

ClickHouse's horizontal merge of _wide_ grows by 1,189 MiB.

On _tiny_parts_, *inspect* and *explain-projection* each take 0.08 s. That is 7
and 11 times as fast as ClickHouse opening the directory and answering (the
medians of four benchmarks, from 6.3 to 7.6 and from 9.9 to 12.3). Half of the
time is the kernel's, opening and reading small files. *check* reads _narrow_ in
0.66 s, with 1.9 cores busy.

# WHERE THE TIME GOES

A merge reads its sources in windows of about 2 MiB or 32,768 rows, which stay in
a core's cache from decompression to compression. Indexes, statistics and rebuilt
projections are fed from the same windows. On tables of plain values the codecs
and the checksums take more than half of the CPU time.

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

Files are read ahead in pieces of 1 MiB, and marked as read once, so that from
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
