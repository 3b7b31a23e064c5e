parts-merge(1)

# NAME

parts-merge - merge the parts of each partition into one part

# SYNOPSIS

*parts merge* _PATH_... (*--output* _DIR_ | *--in-place*) [_OPTION_]...

# DESCRIPTION

For each partition, *merge* writes the part that ClickHouse's own merge would:
the same name and the same rows in the same order, with marks, primary index,
skip indexes, TTL ranges and projections. Rows with equal keys go by block
number, whatever the order of the arguments.

Deleted rows go first, then the engine's rule applies, then deduplication, then
TTL. A column that a source lacks gets its default, and one of an older type is
cast. A column that the definition no longer has is left out, with a notice.

The result uses no file layout that is newer than its sources'. Its default
codec is the table's setting, else that of the largest source. The same inputs
and options give the same bytes on any number of threads.

# OPTIONS

*--output* _DIR_
	Write the parts into _DIR_, for *ALTER TABLE ... ATTACH PART*. ATTACH gives a
	part a new block number, so its sources must be dropped, and its rows count
	as the newest where the engine's rule depends on order.

*--in-place*
	Add the parts to the table's own directory. They cover their sources, which
	the server retires when it starts. A partition that needs no work is skipped.
	Refused while a server runs there, and for a Replicated table. Run as root,
	it gives the files to the directory's owner.

*--algorithm* auto|horizontal|vertical
	*horizontal* merges all columns together, a window of rows at a time.
	*vertical* first finds the row order from the key columns, then gathers one
	column on each thread, so its memory does not grow with the table's width. It
	is refused where whole rows are combined or compared: Summing, Aggregating,
	Coalescing, a GROUP BY TTL and deduplication. *auto* follows ClickHouse's
	rule, and also goes vertical to save memory. The result says why.

*--partition* _ID_
	Merge only this partition. May be repeated.

*--apply-ttl*
	Apply row, WHERE, column, GROUP BY and RECOMPRESS rules. Without it no row
	expires, and the part's ttl.txt lets the server expire them later.

*--now* _TIME_
	The time for *--apply-ttl*: Unix seconds, or a date or time in the server's
	zone.

*--cleanup*
	Drop the rows that a ReplacingMergeTree's is_deleted column marks. An older
	version in a part outside the merge then comes back.

*--deduplicate*
	Keep only the first of identical rows.

*--deduplicate-by* _COLUMN_
	The same, comparing only these columns, which must include those that the
	keys read. May be repeated.

*--memory-limit* _SIZE_
	Choose the algorithm, the number of sources in a pass and the number of
	threads to stay below _SIZE_, or refuse before starting. The estimate comes
	from average row sizes. A value far larger than its column's average, or
	millions of rows with one key under an engine's rule, can exceed it.

*--dry-run*
	Make every decision and refusal that metadata allows, and write nothing.
	Needs no *--output*.

*--no-fsync*
	Do not wait for the disk.

*parts*(1) has the options that all commands share.

# PROJECTIONS AND INDEXES

A projection is *merged* from the sources' projection parts when no row changes.
Otherwise it is *rebuilt* from the merged rows, or *dropped*, as
deduplicate_merge_projection_mode says. Parts from before that setting existed
get theirs rebuilt. One that stores \_part_offset is always
rebuilt, so its rows with equal keys are in the order of the new parent.

Sources with different sets of projections are refused; a broken one counts as
absent. *parts-materialize*(1) mends that, and so does *--setting
materialize_projections_on_merge=1*.

Skip indexes are built anew. Text and vector indexes and column statistics are
left out, with a notice; the server supplies them in its next merge.

# REFUSALS

Exit 4, with the remedy, for: sources that intersect or skip an active part; a
pending mutation; an unapplied patch part; an uncommitted transaction;
GraphiteMergeTree; allow_tuple_element_aggregation on a Tuple column;
a sign other than 1 and -1; a
definition whose keys do not fit the files; a function, aggregate or codec that
the merge needs and *parts* does not know.

Exit 3 for a damaged source, and for one that is not sorted by the key.

# WHAT A RUN LEAVES

Parts are written under _tmp_parts\_\*_ and get their names when all are whole and
synced. A failed run removes that directory, as does one stopped by SIGINT or
SIGTERM. After SIGKILL the next run removes it. An existing part is never
replaced: if it has the same bytes the run succeeds, and otherwise it exits 3.

The output directory also holds the scratch files of a merge in levels or of a
rebuilt projection, which can take as much space again as the result.

# JSON

*parts* lists each part's *name*, *path*, *partition_id*, *sources*, *algorithm*,
*algorithm_reason*, *part_type*, *rows*, *bytes_on_disk*, *source_rows*,
*source_bytes_on_disk*, *seconds* and *projections* (*name*, *action*). In a dry
run, *rows* and *bytes_on_disk* are null.

Beside it stand *skipped_partitions*, *notices*, *dry_run*, *seconds*,
*bytes_per_second* (uncompressed input), *peak_memory_bytes*, and with *--threads
1* the *serial_fraction* of *parts-performance*(7).

# SEE ALSO

*parts*(1), *parts-materialize*(1), *parts-performance*(7), *parts-internals*(7)
