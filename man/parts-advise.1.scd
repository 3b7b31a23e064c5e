parts-advise(1)

# NAME

parts-advise - propose projections and skip indexes for a workload

# SYNOPSIS

*parts advise* _PATH_ (*--query-file* _FILE_ | *--query-log* _FILE_) [_OPTION_]...

# DESCRIPTION

Derives projections and skip indexes from the queries, tries each by what-if, and
prints the best as ALTER TABLE statements. The text output is a script that a
client can run. It starts with any MODIFY SETTING that the table's engine needs
before it takes a projection. The table is not changed.

A filter suggests indexes on what it compares and projections ordered by that. An
aggregation suggests a projection grouped by its keys and its filter. Queries that
call for the same key share a projection. Of each kind, the 40 whose queries read
the most are tried, and each trial reads the columns of its key in every part.

The change that saves the most bytes read for each byte added is taken first, and
the rest are judged again beside it. Changes under 1% of the table's size count as
equally cheap. A change is left out if it

- saves less than 1% of the bytes that the workload reads,
- makes any query read over 5% more rows or bytes, or fail (a note names it if it
  would save a tenth overall), or
- is a roll-up that keeps more than half of the rows.

A query of a file counts once, and a shape in a log as often as it ran. A statement
that does not read the table, or cannot be planned, is counted and skipped.

# THE COST OF A QUERY

Costs are those of a server with default settings, which chooses among projections
before it applies skip indexes. It reads the filter's columns in every selected
granule, and the other columns only where a row passes. It stops early for a LIMIT
if it reads in the order that is asked for. An index on a column makes it read that
column whole where it would have read only its lengths.

Bytes read are uncompressed. They are estimates: the widths of columns come from the
largest part, and the share of passing rows from 32 granules for each query. The
bytes that a projection adds come from a sample too.

# OPTIONS

*--query-file* _FILE_
	SELECT statements separated by semicolons; *-* is standard input.

*--max-projections* _N_, *--max-indexes* _N_
	Propose at most this many; 3 and 5 by default.

*--query-log*, *--param*, *--now*, *--memory-limit*, *--clickhouse-version*
	As in *parts-explain-projection*(1).

*parts*(1) has the common options.

# JSON

*statements* is the script. Each of *projections* and *indexes* has *name*,
*statement*, *materialize_statement*, *bytes_saved*, *marks_saved*, *bytes_added*,
and the *queries* whose cost it changes. The top-level *queries* gives each query's
*count*, *marks_before* and *bytes_before*, and its *chosen*, *marks* and *bytes* once
all the advice is followed. *skipped* lists the other statements.

# EXAMPLES

```
parts advise data/shop/events --query-file dashboard.sql > advice.sql
parts advise data/shop/events --query-log data/system/query_log
```

# SEE ALSO

*parts*(1), *parts-explain-projection*(1)
