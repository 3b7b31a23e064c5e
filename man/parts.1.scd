parts(1)

# NAME

parts - inspect, plan for and merge ClickHouse MergeTree parts, with no server

# SYNOPSIS

*parts* _COMMAND_ _PATH_... [_OPTION_]...

*parts* [_COMMAND_] *--help*

*parts --version*

# DESCRIPTION

*parts* works on the directories in which ClickHouse stores a MergeTree table.
It never changes or removes an input file. What it cannot do exactly it
refuses, naming the feature.

A _PATH_ is a part directory, a _.proj_ directory, a table directory, its
_detached/_, a FREEZE directory, a backup or its archive, or a server's data
root. Of a table the active parts on all its disks count; parts named one by one
are taken as given. *parts-storage*(7) covers disks, buckets and backups.

The table's definition comes from the server's _metadata/_ when the path lies in
a data root or a backup, and otherwise from *--schema*. *inspect*, *check* and
*cat* work without one. An unknown function or type in a definition stops only
an operation that needs its values.

Results go to standard output, everything else to standard error. Colour and
progress bars appear only on a terminal.

# COMMANDS

*parts-inspect*(1)
	List parts by partition, and the projections that each has.

*parts-check*(1)
	Find all damage in one read-only pass, and write a script that repairs it.

*parts-cat*(1)
	Print rows.

*parts-diff*(1)
	Say whether two tables hold the same rows.

*parts-explain-projection*(1)
	Say which projection a query would use, and why not the others.

*parts-advise*(1)
	Propose projections and skip indexes for a workload.

*parts-merge*(1)
	Merge each partition's parts into one that ClickHouse attaches.

*parts-rewrite*(1)
	Write a table's rows under other keys, types or indexes.

*parts-materialize*(1)
	Build the projections that parts lack.

*parts-salvage*(1)
	Write a whole part from what can be read of a damaged one.

*parts-completions*(1)
	Print a shell's completion script.

# OPTIONS

Every command that takes a _PATH_ has these.

*--schema* _FILE_
	The table's definition: a metadata _.sql_ file, or the output of SHOW CREATE
	TABLE, raw or escaped. Of several definitions in the file, the one with the
	table's name is used.

*--config* _FILE_
	The server's configuration. The default is _preprocessed_configs/config.xml_
	in the data root.

*--disk* _NAME_=_PATH_
	Where a disk, or its mounted or synced bucket, is on this machine. Repeatable.

*--base-backup* _PATH_
	Where the base of an incremental backup has moved to. Repeatable.

*--format* _FORMAT_
	*text* (the default) or *json*, which prints one document. *cat* has formats
	of its own.

*--setting* _NAME_=_VALUE_
	Override a query or MergeTree setting. Repeatable.

*--timezone* _ZONE_
	The server's time zone, for DateTime columns that name none. The default is
	the configuration's, else this machine's.

*--memory-limit* _SIZE_
	Keep the whole process within _SIZE_, with smaller batches, more passes and
	fewer threads. What still cannot fit ends in exit 4, before the limit is
	passed. A control group's limit holds in the same way. See
	*parts-performance*(7).

*--threads* _N_
	The default is the number of usable cores. No result depends on it.

In a size, K, M, G and T count in thousands, and Ki, Mi, Gi and Ti in 1024s; a
final B is optional.

# EXIT STATUS

*0*
	Done, or the answer is yes.

*1*
	The answer is no: damage found, an expectation not met, a forced projection
	not usable.

*2*
	Wrong usage, including SQL that does not parse or names an unknown column.

*3*
	An input is missing, unreadable or damaged, or the output cannot be written.

*4*
	Refused: the request is valid, but cannot be done exactly.

# ENVIRONMENT

*NO_COLOR*
	If not empty, turns colour off.

*TZ*
	This machine's time zone. One without a zone file is an error, never UTC.

*TMPDIR*
	Where compressed archives are unpacked. The default is _/tmp_.

# LIMITS

Input past a limit is refused, with a message that names it.

[[ *What*
:[ *At most*
|  Nesting of a SQL expression
:  1,000 levels
|  An expression with its aliases expanded
:  1,000,000 nodes
|  Queries named in one WITH
:  100
|  Nesting of a type
:  100 levels
|  Variant, Dynamic and JSON values inside one another
:  128 levels
|  ALIAS columns defined by one another
:  100 levels
|  Columns read to compute one missing column
:  1,000
|  One string or array that a function builds
:  2^27 bytes or items
|  A *--schema* or *--config* file
:  64 MiB
|  Nesting of XML
:  100 levels
|  A metadata, mark or primary index file
:  1 GiB
|  A compressed block, packed or plain
:  1 GiB
|  Rows in a part
:  2^48
|  Rows in a granule of a compact part
:  2^26
|  *--threads*
:  1,024

# SEE ALSO

*parts-recipes*(7), *parts-storage*(7), *parts-functions*(7), *parts-internals*(7), *parts-testing*(7)
