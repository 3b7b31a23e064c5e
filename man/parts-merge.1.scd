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

The paths may lead to several tables, or be a data root. The space for all of
them is checked first. A table that cannot be merged is reported, the others go
on, and the exit code is that of the gravest failure. Dropped tables are passed
over.

# OPTIONS

*--output* _DIR_
	Write the parts into _DIR_, or for several tables into a directory for each.

*--in-place*
	Add the parts to the table's own directory, for a stopped server. A partition
	that needs no work is skipped.

*--algorithm* auto|horizontal|vertical
	*horizontal* merges all columns together, a window of rows at a time.
	*vertical* first finds the row order from the key columns, then gathers one
	column on each thread, so its memory does not grow with the table's width. It
	is refused where whole rows are combined or compared: Summing, Aggregating,
	Coalescing, a GROUP BY TTL and deduplication. *auto* follows ClickHouse's
	rule, and also goes vertical to save memory. The result says why.

*--partition* _ID_
	Merge only this partition. May be repeated.

*--max-part-size* _SIZE_
	Merge only runs of adjacent parts whose sizes on disk add up to no more, and
	leave the other parts alone.

*--apply-mutations*
	First do the pending mutations; see below.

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

*--dry-run*
	Make every decision and refusal that comes before writing, say how much space
	is needed, and write nothing. Needs no *--output*.

*--no-fsync*
	Do not wait for the disk.

*parts*(1) has the options that all commands share, and *parts-install*(7) those
for checking the definition and installing the result.

# PATCHES AND MUTATIONS

Patch parts, which lightweight UPDATE and DELETE write, are applied, the newest
winning. So are pending RENAME, DROP, CLEAR and MODIFY COLUMN. The result's name
has the data version of the last change that it holds, so the server repeats
none. The rows of a patch are held in memory.

Any other mutation stays pending, with all that came after it. Parts that wait for
the same one merge with each other, so a partition may give several parts.

*--apply-mutations* does them all, in order and only on the parts that are behind:
UPDATE, DELETE and MATERIALIZE too, with IN PARTITION. MATERIALIZE TTL needs
*--apply-ttl*. A mutation that fails is reported with the part, the row and its
values. One that has a subquery or is not deterministic is refused.

# PROJECTIONS AND INDEXES

A projection is *merged* from the sources' projection parts when no row changes.
Otherwise it is *rebuilt* from the merged rows, or *dropped*, as
deduplicate_merge_projection_mode says. Parts from before that setting existed
get theirs rebuilt. One that stores \_part_offset is always
rebuilt, so its rows with equal keys are in the order of the new parent.

Sources with different sets of projections are refused; a broken one counts as
absent. *parts-materialize*(1) mends that, and so does *--setting
materialize_projections_on_merge=1*.

Skip indexes and column statistics are built anew; see *parts-indexes*(7).

# REFUSALS

Exit 4, with the remedy, for: sources that intersect or skip an active part; an
uncommitted transaction; GraphiteMergeTree; a sign other than 1 and -1; a
definition or time zone that does not fit the files; a column that a mutation out
of sight may be renaming; a setting, function, aggregate or codec that the merge
needs and *parts* does not know.

Exit 3 for a damaged source, and for one that is not sorted by the key.

# JSON

*parts* lists each part's *table*, *name*, *path*, *partition_id*, *sources*, *algorithm*,
*algorithm_reason*, *part_type*, *rows*, *bytes_on_disk*, *source_rows*,
*source_bytes_on_disk*, *seconds* and *projections* (*name*, *action*). In a dry
run, *rows* and *bytes_on_disk* are null.

Beside it stand *install*, *failed_tables* (*table*, *cause*, *remedy*),
*skipped_partitions*, *notices*, *dry_run*, *bytes_needed*, *seconds*,
*bytes_per_second* (uncompressed input), *peak_memory_bytes*, and with *--threads
1* the *serial_fraction* of *parts-performance*(7).

# SEE ALSO

*parts*(1), *parts-install*(7), *parts-materialize*(1), *parts-performance*(7), *parts-internals*(7)
