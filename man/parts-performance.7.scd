parts-performance(7)

# NAME

parts-performance - how fast parts is, how that is measured, and how to use more machines

# METHOD

```
tests/bench/bench.py build/parts --runs 1
```

This builds each table in _tests/bench/workloads_ with ClickHouse 26.7, then
times both merges of the same parts in turns, from the page cache. ClickHouse is
timed for *OPTIMIZE FINAL* alone, with the faster of its two algorithms. *parts*
is timed as a whole process. Neither syncs or builds column statistics.

The *serial fraction* is the longest chain of dependent work, as a share of all
the work in a run on one thread. A fraction _s_ limits any number of cores to
1/_s_ times the speed of one. It is a model: it ignores memory bandwidth and the
disk.

# MERGES

One run each, on 2 cores of an Intel Xeon at 2.0 GHz (KVM, Debian 12, GCC 12).

[[ *Workload*
:] *ClickHouse, s*
:] *parts, s*
:] *Speedup*
:] *By CPU*
:] *MiB*
:] *Serial*
|  logs
:  4.45
:  0.69
:  6.5
:  3.5
:  11
:  0.10
|  narrow
:  8.44
:  1.79
:  4.7
:  2.5
:  18
:  0.07
|  projections
:  9.40
:  1.65
:  5.7
:  3.0
:  53
:  0.08
|  replacing
:  3.72
:  0.60
:  6.2
:  3.3
:  26
:  0.11
|  tiny_parts
:  3.09
:  0.51
:  6.1
:  3.5
:  26
:  0.12
|  wide
:  27.81
:  3.17
:  8.8
:  4.6
:  23
:  0.01

The geometric mean of the speedups is 6.2. Each result has the size of
ClickHouse's, to within 0.2%. Only _wide_ could keep 16 cores busy: the hash of a
file is one chain, so the largest column bounds a narrow table.

# SCALE

[[ *Merge*
:] *Seconds*
:] *MiB*
|  4 million rows, vertical
:  0.40
:  22
|  40 million rows, vertical
:  3.25
:  19
|  1,000 columns
:  0.19
:  9
|  10,000 columns
:  2.15
:  37
|  3,000 parts, 256 descriptors
:  0.48
:  26
|  30,000 parts, 256 descriptors
:  5.72
:  116
|  _wide_, vertical
:  2.80
:  23
|  _wide_, horizontal
:  3.45
:  317

ClickHouse's horizontal merge of _wide_ grows by 1,227 MiB.

On _tiny_parts_, *inspect* takes 0.30 s and *explain-projection* 0.24 s.
ClickHouse takes 1.9 s and 2.3 s to open that directory and answer. *check* reads
_narrow_ in 0.97 s, with 1.9 cores busy.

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
