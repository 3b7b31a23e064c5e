parts-advise(1)

# NAME

parts-advise - propose projections for a file of queries

# SYNOPSIS

*parts advise* _PATH_ *--query-file* _FILE_ [_OPTION_]...

# DESCRIPTION

Derives projections from the queries, tries each by what-if, and prints the best
as ALTER TABLE statements, with the marks that each query saves and the bytes
that the projection adds. The text output is a script that a client can run.

A filter suggests projections ordered by what it compares, and an aggregation
suggests one grouped by its keys and its filter. Queries that call for the same
key share a projection. The one that saves the most marks for each byte is taken
first, and the rest are judged again beside it. A projection must save at least
1% of the marks that the queries read.

Every query counts once, so repeat one to give it weight. Bytes are estimated
from a sample of the largest part. Trying a projection reads the columns of its
key in every part; the table is not changed.

# OPTIONS

*--query-file* _FILE_
	SELECT statements separated by semicolons; *-* is standard input.

*--max-projections* _N_
	Propose at most this many; 3 by default.

*--memory-limit* _SIZE_, *--clickhouse-version* 26.10|26.7
	As in *parts-explain-projection*(1).

*parts*(1) has the common options.

# JSON

Each of *projections* has *name*, *statement*, *materialize_statement*,
*marks_saved*, *bytes_added*, and the *queries* whose marks it changes. The
top-level *queries* gives each statement's *marks_before*, and its *chosen* and
*marks* once all the advice is followed.

# EXAMPLES

```
parts advise data/shop/events --query-file dashboard.sql > advice.sql
```

# SEE ALSO

*parts*(1), *parts-explain-projection*(1)
