parts-performance(7)

# NAME

parts-performance - how fast parts is, how that is measured, and how to use more machines

# METHOD

```
tests/bench/bench.py build/parts
```

This builds each table in _tests/bench/workloads_ with ClickHouse 26.7, then
times both merges of the same parts in turns, from the page cache. ClickHouse is
timed for *OPTIMIZE FINAL* alone, with the faster of its two algorithms. *parts*
is timed as a whole process. Neither syncs or builds column statistics.

The *serial fraction* is the longest chain of dependent work, as a share of all
the work in a run on one thread. A fraction _s_ limits any number of cores to
1/_s_ times the speed of one. It is a model: it ignores memory bandwidth and the
disk.

# MORE MACHINES

Partitions are independent, and the output does not depend on the machine. With
_$table_ and _$out_ on storage that all of _$hosts_ see, GNU parallel spreads them
(the host *:* is this one):

```
parts merge "$table" --dry-run --format json | jq -r '.parts[].partition_id' |
    parallel --quote --jobs 1 --sshlogin "$hosts" \\
        parts merge "$table" --output "$out" --partition {}
```

# SEE ALSO

*parts-merge*(1), *parts-internals*(7)
