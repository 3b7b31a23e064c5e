parts-inspect(1)

# NAME

parts-inspect - list parts by partition, and the projections that each has

# SYNOPSIS

*parts inspect* _PATH_... [*--all*] [*--columns*] [*--files*] [*--marks*]
\[*--require-projection* _NAME_]... [*--draft-schema*]

# DESCRIPTION

For each table, *inspect* shows the active parts by partition, then a matrix of
parts and projections. A cell says *yes* where the projection is materialized,
*missing* where it is not, and *broken* where a server could not load it.
Covered, temporary and detached parts, intersecting parts, pending mutations and
patch parts follow, and the last line is the verdict for the whole run. Each
part's disk is shown where any is not the default one.

With more than 100 parts in all, it shows the 24 most crowded partitions of each
table in place of the parts and the matrix, and cuts the other lists short. With
more than 10 tables as well, each table gets one line.

It reads metadata and file sizes only, and needs no definition. With one, it
also shows partition values, keys, and projections that no part has yet.
*parts-check*(1) reads the data.

# OPTIONS

*--all*
	List every part, however many there are. The JSON always does.

*--columns*
	Also show each column's size in the active parts, largest first, with its
	ratio, its type and where it is sparse. The codecs are those of each part's
	first block of the column; parts do not record their levels.

*--files*
	Also show the files of each active part and of its projections.

*--marks*
	Also show each granule's first row, its number of rows and, with a
	definition, its key.

*--require-projection* _NAME_
	Exit 1 unless every active part that has rows has this projection whole.
	May be repeated.

*--draft-schema*
	Print a CREATE TABLE statement instead, for a table whose definition is
	lost. Names and types are exact. Keys and projections are found by trying
	columns, their common date and hash functions, hashes of two columns and, for
	partitions, remainders against the stored index and partition ids; this reads
	a few granules. Stored states suggest AggregatingMergeTree. A comment marks
	every clause that is GUESSED or UNKNOWN. Review these before a merge: the
	wrong engine keeps or drops the wrong rows.

The options that all commands share are in *parts*(1).

# JSON

*tables* has an object for each table. Fields that _system.parts_ has carry its
names. *config_file* and *configured* say what came from the server's
configuration, and *is_dropped* marks a table that waits in _metadata_dropped/_.

*parts*
	The active and the covered parts: *name*, *active*, *covered_by*, *path*,
	*disk_name*, *partition*, *partition_id*, *min_block_number*, *max_block_number*,
	*level*, *data_version*, *part_type*, *rows*, *marks*, *bytes_on_disk*,
	*is_broken*, *exception*, *columns*, *projections*, and on request *files*
	and *granules*.

*detached_parts*, *temporary_parts*
	The same, with the name's prefix as *reason*.

*projections*
	*name*, *declared*, *parts*, *rows*, *bytes_on_disk*, *missing_from* and
	*broken_in*.

*pending_mutations*, *patch_parts*
	The changes that wait, each with its *parts_to_do*.

*intersecting_parts*
	The pairs that keep the table from loading.

# EXIT STATUS

1 if an active part is broken or a required projection is not whole. A broken
projection alone gives 0, and a part that cannot be read 3.
The other codes are in *parts*(1).

# EXAMPLES

Fail a deployment until a projection is backfilled:

	parts inspect /var/lib/clickhouse/data/shop/events --require-projection by_city

Start a definition for parts that have none:

	parts inspect restored/ --draft-schema > table.sql

# SEE ALSO

*parts*(1), *parts-check*(1), *parts-materialize*(1)
