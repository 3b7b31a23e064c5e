parts-check(1)

# NAME

parts-check - find all damage in parts, tables or a whole server, with remedies

# SYNOPSIS

*parts check* _PATH_... [*--quick*]

# DESCRIPTION

*check* reads every active part once on all threads, changes nothing, and does
not stop at a finding. Each finding names the part, the file and the cause, and
ends with a remedy. Shell commands in a remedy are quoted and never run.

# OPTIONS

*--quick*
	Load the metadata and compare the files' sizes, as a server does when it
	starts. No data is read.

The options that all commands share are in *parts*(1).

# DAMAGE

*broken_file*
	A file is missing, has the wrong size or hash, holds only zeros, or does not
	decode; or a column has more or fewer rows than the part.

*unlisted_file*
	A file that _checksums.txt_ does not list.

*wrong_marks*
	A mark does not point at its granule, or counts other rows.

*unsorted_rows*, *wrong_primary_index*, *wrong_partition*, *wrong_min_max*, *wrong_skip_index*
	The rows disagree with the definition or with a file derived from them. A
	min-max range or a skip index that admits too much is no fault. Keys that
	use dates depend on *--timezone*.

*projection_mismatch*
	A projection does not hold what its query gives for the parent's rows.

*undeclared_projection*
	The table does not declare a projection that a part has.

*broken_part*
	Sums up a part's faults, and says whether healthy parts on disk cover its
	blocks or its rows are at risk. A gap between those parts is no loss if their
	rows add up, or if other partitions or mutations took its block numbers.

*broken_projection*
	Sums up the faults of a projection whose parent is healthy.

*broken_table_file*
	_format_version.txt_ or a mutation's file does not parse, or the table's file
	in _metadata/_ is blank.

*intersecting_parts*
	Two active parts share blocks. At most 100,000 pairs are listed for a table.

# NOTES

Notes do not change the exit status.

*parts_to_keep*
	The healthy intersecting parts that do not overlap and hold the most blocks.

*covered_parts*, *temporary_parts*, *broken_covered_part*
	Leftovers, and the space they hold.

*detached_part*
	Attaching it counts as duplicating rows if an active part has the same files
	or spans its blocks. A part that was detached before its neighbours merged
	is spanned too, although its rows are not in the table.

*missing_projection*
	A projection that is not yet backfilled.

*harmless_fault*
	Damage that a server works around.

Only the sizes of covered and detached parts are checked, except where a broken
part covers them. Give _detached/_ as a _PATH_ to check its parts in full.

# NOT CHECKED

What cannot be verified is listed as such: everything that needs a definition
when there is none, unsupported types, codecs and functions, the content of text
and vector indexes, and aggregate states that depend on the order of the rows.
Column statistics are checked by their hash only.

# JSON

*ok* is false if there is any damage. Each of *tables* has *name*, *path*,
*checked_parts*, *broken_parts*, *rows*, *bytes_on_disk*, and the lists
*findings*, *notes* and *not_checked*. An item has *kind* (a name above),
*part*, *projection*, *file*, *offset*, *cause*, *remedy*, *commands* and
*parts*, and where they apply *rows_at_risk*, *duplicates_rows*, *bytes*,
*min_block_number* and *max_block_number*.

# EXIT STATUS

0 without damage, 1 with. The other codes are in *parts*(1).

# EXAMPLES

List the parts whose rows exist nowhere else:

```
parts check /var/lib/clickhouse --format json |
    jq -r '.tables[].findings[] | select(.rows_at_risk) | .part'
```

# SEE ALSO

*parts*(1), *parts-salvage*(1), *parts-recipes*(7)
