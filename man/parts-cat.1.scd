parts-cat(1)

# NAME

parts-cat - print the rows of parts, as ClickHouse would

# SYNOPSIS

*parts cat* _PATH_... [*--columns* _NAMES_] [*--where* _EXPR_] [*--partition* _ID_]...
\[*--projection* _NAME_] [*--limit* _N_] [*--format* tsv|csv|jsonl|native]

# DESCRIPTION

*cat* prints the rows of one table's parts, part by part and in stored order.
The values are those of a SELECT without FINAL: deleted rows are left out, patch
parts and pending renames apply, and the engine's rule does not.

With a definition, the columns are the table's: one that a part lacks shows its
default, and one whose type was altered is converted. Without a definition they
are the part's own, and parts whose columns differ need *--columns*.

Damage stops the output with exit 3. The rows before it have been printed.

# OPTIONS

*--columns* _NAMES_
	Print only these columns, separated by commas. Put a name that holds a
	comma in backquotes. ALIAS columns, subcolumns such as _point.x_, and the
	virtual columns below may be named too.

*--where* _EXPR_
	Print only the rows for which this SQL condition holds.
	*parts-functions*(7) lists the functions.

*--partition* _ID_
	Read only this partition. May be repeated.

*--projection* _NAME_
	Print the rows that this projection stores. Every part must have it.

*--limit* _N_
	Stop after _N_ rows.

*--format* _FORMAT_
	*tsv* (the default), *csv* and *jsonl* give the bytes of ClickHouse's
	TabSeparated, CSV and JSONEachRow with default settings. *native* gives
	blocks of the Native format, which keeps every type and aggregate state.

A DateTime without a zone is printed in the server's, or that of *--timezone*.
*--setting apply_deleted_mask=0* also prints the rows of a lightweight DELETE,
for as long as no merge has removed them. The options that all commands share
are in *parts*(1).

# VIRTUAL COLUMNS

*\_part*, *\_partition\_id*, *\_partition\_value*, *\_part\_data\_version*,
*\_part\_offset*, *\_block\_number*, *\_block\_offset* and *\_row\_exists* mean
what they do in ClickHouse. A part that *--where* rules out by its name is not
opened, so a condition on *\_part* gets past a broken one.

# INDEXES

With a definition, *--where* uses the partition key, the primary key and the skip
indexes. An index is passed over wherever it might not describe the rows:

- a patch part or a pending change touches its columns, or they are stored in
  another type;
- it is a skip index, and a mutation has yet to reach the part;
- its expression depends on the time zone, and the server's configuration is not
  what named that zone;
- a negated test reads a float, since indexes leave NaN out of their ranges.

To read past a damaged index, turn it off with *--setting*:
*use_partition_pruning=0*, *use_primary_key=0* or *use_skip_indexes=0*.

# EXAMPLES

Look at a detached part:

	parts cat data/shop/events/detached/202601_1_1_0 --columns ts,city --limit 5

Find the parts that hold a user's rows:

	parts cat data/shop/events --where 'user_id = 42' --columns \_part | uniq -c

Load a part that will not attach into another table:

	parts cat 202601_1_1_0 --format native | clickhouse-client -q 'INSERT INTO events FORMAT Native'

# SEE ALSO

*parts*(1), *parts-diff*(1), *parts-salvage*(1), *parts-functions*(7)
