parts-rewrite(1)

# NAME

parts-rewrite - write a table's rows as parts of another table

# SYNOPSIS

*parts rewrite* _PATH_... *--to* _FILE_ *--output* _DIR_ [*--where* _EXPR_] [_OPTION_]...

# DESCRIPTION

*rewrite* changes what ALTER cannot: the partition key, the sorting key or the
engine, and with them any types, codecs, skip indexes and projections. It writes
one part for each partition of the new table. The rows are those of INSERT
SELECT and then OPTIMIZE FINAL, with the old table read in stored order and
*optimize_on_insert* off.

The old table is read as *parts-cat*(1) reads it, and is not changed. Rows that
are inserted after the run starts are not in the result: stop the inserts, or
copy the later rows yourself.

All rows go through one sort, however many partitions there are. What does not
fit in memory goes to scratch files in _DIR_, which needs room for those beside
the result. More memory means fewer passes, up to a few hundred MiB.

To install the parts, create the new table, move them into its _detached/_ and
run the install script; *parts-install*(7) describes that script. It stops if the
new table already has rows in one of these partitions.

# COLUMNS

Columns are matched by name, and a notice lists those that are left out or left
empty. A column of the new table gets the first of these that applies:

. the expression that *--set* gives it;
. if it is MATERIALIZED, its expression;
. the old table's stored or ALIAS column, converted as by CAST. A NULL that the
  new type cannot hold becomes the column's default;
. its default.

A MATERIALIZED column that the old table has keeps its values where computing
them again would lose them: where the expression reads an EPHEMERAL column, the
clock or a random number, or calls an unknown function.
*--setting insert_allow_materialized_columns=1* keeps them for all.

A value that does not convert, or a row that breaks a CHECK constraint, ends the
run with exit 4 and no part. GraphiteMergeTree, a float as partition key and the
old MergeTree(date, key, granularity) syntax are refused as targets.

# OPTIONS

*--to* _FILE_
	The new table's CREATE statement, or its file in the server's _metadata/_.
	It takes the time zone and the MergeTree defaults of the old table's server.

*--output* _DIR_
	Where the parts go.

*--where* _EXPR_
	Take only the rows of the old table for which this condition holds.

*--partition* _ID_
	Take only this partition of the old table. May be repeated.

*--set* _NAME_=_EXPR_
	Fill a column of the new table from an expression over the old one. A
	rename is *--set* _new_=_old_. May be repeated.

*--apply-ttl*, *--now* _TIME_
	Apply the new table's TTL rules. Otherwise expired rows stay, for the server
	to remove.

*--apply-mutations*
	First do the old table's pending mutations, which are otherwise refused.

*--install-script* _FILE_, *--cluster* _NAME_, *--ignore-setting* _NAME_, *--no-fsync*
	As in *parts-merge*(1).

*--dry-run*
	Check the definitions and the sources, and read no rows.

*--no-space-check*
	Start although _DIR_ has less free space than twice the size of the sources.
	With *--where* there is no such check.

# JSON

*parts* lists each part's *name*, *partition_id*, *path*, *rows* and
*bytes_on_disk*. *source_parts* and *selected_rows* say what was read, and
*bytes_needed* what the check of free space asks for. *install*,
*dry_run*, *seconds*, *peak_memory_bytes* and *serial_fraction* are those of
*parts-merge*(1).

# SEE ALSO

*parts*(1), *parts-diff*(1), *parts-merge*(1), *parts-recipes*(7)
