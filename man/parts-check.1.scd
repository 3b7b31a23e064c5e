parts-check(1)

# NAME

parts-check - find all damage in parts, tables or a whole server, with remedies

# SYNOPSIS

*parts check* _PATH_... [*--quick*] [*--all*] [*--repair-script* _FILE_]

# DESCRIPTION

*check* looks for whatever stops a server loading a table, or makes it answer
wrongly. It reads every active part once on all threads, changes nothing, and
does not stop at a finding. Each finding names the part, the file and the cause,
and ends with a remedy. Shell commands in a remedy are quoted and never run.

Parts with like findings are shown as one, long lists are cut short, and the
last lines are the verdict for the whole run.

# OPTIONS

*--quick*
	Load the metadata and compare the files' sizes, as a server does when it
	starts. No data is read.

*--all*
	List every table, finding and command. The JSON always does.

*--repair-script* _FILE_
	Write all remedies as one shell script. _FILE_ may replace only an earlier
	such script.

The options that all commands share are in *parts*(1).

# DAMAGE

*broken_file*
	A file is missing, has the wrong size or hash, holds only zeros, or does not
	decode; or a column has more or fewer rows than the part.

*unlisted_file*
	A file or directory that _checksums.txt_ does not list.

*wrong_marks*
	A mark does not point at its granule, or counts other rows.

*unsorted_rows*, *wrong_primary_index*, *wrong_partition*, *wrong_min_max*, *wrong_skip_index*, *wrong_statistics*
	The rows disagree with the definition or with a file derived from them. A
	skip index that admits too much is no fault. A min-max range that does is
	one, since a server answers min() and max() from it. *parts-indexes*(7) has the
	kinds of index that are verified.

*invalid_sign*
	A sign other than 1 and -1, or an is_deleted other than 0 and 1.

*inconvertible_value*
	A value that does not convert to its column's new type.

*undeclared_column*
	A part stores a column that the definition lacks, and lacks a declared one
	of the same type, as after a cancelled RENAME COLUMN.

*projection_mismatch*
	A projection does not hold what its query gives for the parent's rows, or
	still holds deleted ones.

*undeclared_projection*
	The table does not declare a projection that a part has.

*broken_part*
	Sums up a part's faults, and says whether healthy parts on disk cover its
	blocks or its rows are at risk. A gap between those parts is no loss if their
	rows add up, or if other partitions or mutations took its block numbers.

*broken_projection*
	Sums up the faults of a projection whose parent is healthy.

*broken_table_file*
	_format_version.txt_, a mutation's file or a definition in _metadata/_ is blank
	or cut short; a file has a part's name; or a backup lacks what it lists.

*wrong_owner*
	Another user's file that the owner of the table's directory may not read.

*mixed_granularity*
	Marks with and without row counts, in a table that may not mix them.

*intersecting_parts*
	Two active parts share blocks. At most 100,000 pairs are listed for a table.

# NOTES

Notes do not change the exit status.

*parts_to_keep*
	The healthy intersecting parts that do not overlap and hold the most blocks.

*covered_parts*, *temporary_parts*, *broken_covered_part*
	Leftovers, and the space they hold.

*only_copy*
	A whole temporary part whose rows are in no other. A server deletes it when
	it starts. Not looked for while one runs.

*detached_part*
	Attaching it counts as duplicating rows if an active part has the same files
	or spans its blocks. A part that was detached before its neighbours merged
	is spanned too, although its rows are not in the table.

*missing_projection*, *pending_changes*
	A projection that is not yet backfilled; mutations and patch parts that wait.

*loose_min_max*, *changed_key*
	Faults that servers write themselves: a range wider than the rows where the
	engine or a TTL folds rows, and a stale order or primary index where a merge
	changes what the key reads.

*harmless_fault*
	Damage that a server works around, or a stored column that nothing reads.

Only the sizes of covered and detached parts are checked, except where a broken
or intersecting part covers them. Give _detached/_ as a _PATH_ to check its parts in
full.

# NOT CHECKED

What is unknown or out of reach is never damage, and gets no repair:

- files that cannot be read, disks that cannot be reached, and parts that a
  running server removes meanwhile;
- everything that needs a definition, when there is none;
- newer formats, unsupported types, codecs and functions, aggregate states that
  match their checksums and do not parse, and unlisted files that are named like
  a server's own (_a\_name.txt_, _.json_ or _.packed_);
- a key, index or projection that disagrees with the rows only in what depends
  on the time zone, unless the configuration or *--timezone* names that;
- the names and types of stored columns, while a mutation may rename or drop
  them;
- aggregate states that depend on the order of the rows.

# THE REPAIR SCRIPT

Read it, stop the server, and run it as root or as the user that owns the data.
It needs *parts* on the PATH, GNU coreutils and *flock*(1). It only moves and adds:
old parts go to the table's _detached/_, and other files and the report of each
salvage to a new _repair\_N/_ beside the parts. It can be run again, also after an
interruption. It ends with a check, and exits 0 only if no damage is left.

[[ *finding*
:[ *repair*
|  a broken part that older parts cover
:  moved away
|  any other broken part, or a wrong index or statistics
:  replaced by what *parts-salvage*(1) saves, or by the older parts if they hold more rows
|  rows out of order or of several partitions
:  written again by *parts-rewrite*(1)
|  a broken or undeclared projection
:  the part is copied by *parts-materialize*(1)
|  intersecting parts, unlisted files, an only copy
:  moved away
|  _format_version.txt_, mixed granularity
:  the file, or the definition, is replaced
|  a damaged mutation
:  moved away, which cancels it, unless it may rename a column
|  a wrong owner
:  the table's owner is set

With FILL_DEFAULTS=1 in its environment it keeps damaged rows, with defaults in
their damaged columns. A part that has been restored since the check stays.

The script prints NOT REPAIRED and the remedy for what only the operator can
decide: lost definitions, invalid signs, values that do not convert, undeclared
columns, and a *--schema* that no part fits. It changes no backup or FREEZE copy,
and no table with a disk out of sight. In a Replicated table, and on an
encrypted or object disk, it moves a broken part away where it can, and leaves
the salvaged one outside the table. The steps for Replicated tables are untested.

To repair while the server runs, give the part to *salvage* or *materialize*, and
use their install script.

# JSON

*ok* is true if the exit status is 0. Each of *tables* has *name*, *path*,
*checked_parts*, *broken_parts*, *rows*, *bytes_on_disk*, and the lists
*findings*, *notes* and *not_checked*. An item has *kind* (a name above),
*part*, *projection*, *file*, *offset*, *cause*, *remedy*, *commands* and
*parts*, and where they apply *repairable* (by the script), *unreadable*,
*rows_at_risk*, *duplicates_rows*, *bytes*, *min_block_number* and
*max_block_number*.

# EXIT STATUS

1 with damage. Without, 3 if a file or a disk could not be read, 4 if a disk or
every part is of a kind that cannot be opened, and otherwise 0.

# EXAMPLES

Repair a server that does not start:

```
parts check /var/lib/clickhouse --repair-script repair.sh
sh repair.sh
```

List the parts whose rows exist nowhere else:

```
parts check /var/lib/clickhouse --format json |
    jq -r '.tables[].findings[] | select(.rows_at_risk) | .part'
```

# SEE ALSO

*parts*(1), *parts-salvage*(1), *parts-recipes*(7)
