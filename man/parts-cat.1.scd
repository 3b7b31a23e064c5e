parts-cat(1)

# NAME

parts-cat - print the rows of parts, as ClickHouse would

# SYNOPSIS

*parts cat* _PATH_... [*--columns* _NAMES_] [*--projection* _NAME_] [*--limit* _N_]
\[*--format* tsv|csv|jsonl|native]

# DESCRIPTION

*cat* prints the rows of one table's parts, part by part and in stored order.
Rows that a lightweight DELETE removed are left out. The engine's rule is not
applied, so the output is that of a SELECT without FINAL.

With a definition, the columns are the table's: one that a part lacks shows its
default, and one whose type was altered is converted. Without a definition they
are the part's own, and parts whose columns differ need *--columns*.

Damage stops the output with exit 3. The rows before it have been printed.

# OPTIONS

*--columns* _NAMES_
	Print only these columns, separated by commas. Put a name that holds a
	comma in backquotes. ALIAS columns and *\_part\_offset* may be named too.

*--projection* _NAME_
	Print the rows that this projection stores. Every part must have it.

*--limit* _N_
	Stop after _N_ rows.

*--format* _FORMAT_
	*tsv* (the default), *csv* and *jsonl* give the bytes of ClickHouse's
	TabSeparated, CSV and JSONEachRow with default settings. *native* gives
	blocks of the Native format, which keeps every type and aggregate state.

A DateTime without a zone is printed in the zone of *--timezone*. The options
that all commands share are in *parts*(1).

# EXAMPLES

Look at a detached part:

	parts cat data/shop/events/detached/202601_1_1_0 --columns ts,city --limit 5

Load a part that will not attach into another table:

	parts cat 202601_1_1_0 --format native | clickhouse-client -q 'INSERT INTO events FORMAT Native'

# SEE ALSO

*parts*(1), *parts-salvage*(1), *parts-functions*(7)
