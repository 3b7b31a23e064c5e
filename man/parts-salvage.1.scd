parts-salvage(1)

# NAME

parts-salvage - write the rows of a damaged part that can still be read

# SYNOPSIS

*parts salvage* _PART_ *--output* _DIR_ [_OPTION_]...

# DESCRIPTION

*salvage* writes a new part from the granules that read whole in every column,
and rebuilds its indexes and projections. It needs the table's definition. The
result lists each lost range of rows with its keys, columns and cause, and ends
with the steps of *parts-install*(7), which has the options for them.

A damaged block costs the granules that it holds. Nothing is lost with
_checksums.txt_, _count.txt_, the primary index, the partition and min-max
files, skip indexes or projections. A lost _columns.txt_ is replaced by the
definition, and a lost _serialization.json_ by what the streams' names show, if all
columns then read whole.

Rows removed by a lightweight DELETE stay out. No other row is dropped or
combined, whatever the engine. Columns added since the part was written get
their defaults, and patches and pending renames are applied, as in a merge.

Only damage costs rows. A file that cannot be read, and aggregate states that
match their checksums and do not parse, stop the run.

The new part is checked before it appears: rows that are out of key order are
refused. A compact part cannot be salvaged without its marks or
_columns_substreams.txt_.

# OPTIONS

*--output* _DIR_
	Where the new part goes, created if missing. The part has the name of the
	old, with the partition that its rows show and the data version of any pending
	changes that it holds.

*--fill-defaults*
	Keep the rows of a damaged granule, with each damaged column's default. Rows
	are still lost where the damage is in the sorting or partition key, in the
	engine's sign, version or is_deleted column, or in the mask of deleted rows.

*--apply-mutations*
	First do the pending mutations. A broken part is often why one is stuck.

*--no-fsync*
	Do not wait for the part to reach the disk.

The options that all commands share are in *parts*(1).

# JSON

*parts* holds the new part, with *name*, *path*, *sources* and *rows*; it is
empty if no row survives. *install* has the statements. *lost_rows* and *filled_rows* add up the ranges in
*lost* and *filled*. A range has *first_row*, *last_row*, *rows*, *first_key*,
*last_key*, *columns* and *cause*. Rows count from 0. The keys bound the range:
they come from the primary index or, failing that, from the rows on either side.

# EXIT STATUS

0 if every row was kept, 1 if any was lost. The other codes are in *parts*(1).

# EXAMPLES

	parts salvage /var/lib/clickhouse/data/shop/events/detached/broken_202601_2_2_0 --output salvaged

# SEE ALSO

*parts*(1), *parts-check*(1), *parts-recipes*(7)
