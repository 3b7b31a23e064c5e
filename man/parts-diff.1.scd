parts-diff(1)

# NAME

parts-diff - say whether two tables hold the same rows, and where not

# SYNOPSIS

*parts diff* _PATH_ _PATH_ [*--columns* _NAMES_] [*--partition* _ID_]... [*--as-stored*]

# DESCRIPTION

*diff* compares two replicas, a backup with its table, or a table with its copy.
For each partition it says *same*, *different* or *unknown*. The order of the
rows, the parts that hold them and their codecs do not count. The rows are those
that *parts-cat*(1) prints.

Every row is read, and reduced to sums of 64-bit hashes. Memory therefore does
not grow with the rows, and a difference goes unseen with a chance near 1 in
2^64, unless the rows were made to that end.

Where a partition has as many rows in both tables, *diff* names the columns that
differ. To see the rows themselves, sort and compare the output of
*parts cat --partition*.

# WHAT COUNTS AS THE SAME

*Engines that collapse rows.* Replicas merge at their own pace. Where both
tables have the same engine and keys, each partition is compared as OPTIMIZE
FINAL would leave it, without TTL. A partition with more parts than can be open
at once is sorted through *$TMPDIR*. A Collapsing table whose signs do not
alternate can really come to different rows on two replicas.

*Columns* are matched by name. Types that differ are compared in one that holds
both, and Enums by their labels. A column that only one table has, or whose two
types have nothing in common, is a difference. The order of a Map's entries is
none, as some layouts do not keep it.

*Partition keys* that differ make each table one partition, _all_.

A pending mutation or a TTL that only one side has applied is a real difference;
a notice says when that is possible.

# WHAT IS UNKNOWN

A partition is unknown, and the others are still compared, where

- one of its parts is damaged or cannot be read;
- the only differences are in float sums that merges add up, or in aggregate
  states that depend on the order of their rows, such as _quantile_ and
  _groupArray_;
- its stored rows differ and the engine's rule cannot be applied here, as for
  GraphiteMergeTree.

If a disk or a base backup is out of reach, nothing is compared.

# OPTIONS

*--columns* _NAMES_
	Compare only these stored columns, separated by commas.

*--partition* _ID_
	Compare only this partition. May be repeated.

*--as-stored*
	Compare the rows of a SELECT without FINAL.

*--schema*, *--config* and the other options of *parts*(1) apply to both paths.

# EXIT STATUS

0 if every partition is the same, and 1 if any differs. Otherwise some are
unknown: 3 for damage or an input out of reach, and 4 for the other causes.

# JSON

*result* is the verdict on the whole, and *notices* repeats what went to stderr.
Each of *partitions* has *partition_id*, *result*, *rows* (a count for each
table, or null), *merged* (whether the engine's rule was applied), *columns* and
*reason* (why it is unknown, or null).

# SEE ALSO

*parts*(1), *parts-cat*(1), *parts-recipes*(7)
