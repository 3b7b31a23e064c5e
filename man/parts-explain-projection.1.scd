parts-explain-projection(1)

# NAME

parts-explain-projection - show which projection a query would read, and why not the others

# SYNOPSIS

*parts explain-projection* [_PATH_] (*--query* _SQL_ | *--query-file* _FILE_ | *--query-log* _FILE_) [_OPTION_]...

# DESCRIPTION

Plans a SELECT as ClickHouse does, from the table's index files alone. It gives
the projection that is chosen, the marks that are read, and for every other
projection the reason and, where there is one, the fix. A mark is one granule.

A projection is *read*, used as a *filter* (its index rules out whole parts,
and the rows come from elsewhere), or *unused*. In the chart, the solid part of
a bar is the projection's own marks; the shaded part is read from the table, in
the parts that lack the projection or have it broken.

With *--schema* and no _PATH_ it needs no data, and so can gate migrations in CI.
There are then no marks. The choice is a projection that can answer the query and
either aggregates, or has a key that the filter uses.

# OPTIONS

*--query* _SQL_
	The SELECT to plan.

*--query-file* _FILE_
	Statements separated by semicolons; *-* is standard input. A comment
	*-- expect:* _NAME_ above a statement sets its expectation. SET and USE hold
	for the statements after them. Other statements that are no query are skipped.

*--query-log* _FILE_
	*system.query_log* as JSONEachRow, TSVWithNames or CSVWithNames, or that
	table's directory. The columns read are *query* and, if present, *type*,
	*current_database* and *Settings*. Finished queries that differ only in their
	literals are one shape, which is planned once, by its first query. A statement
	for another table, or one that cannot be planned, is counted and skipped.

*--param* _NAME_=_VALUE_
	The value of *{*_NAME_*:*_Type_*}*, written as for clickhouse-client.
	Repeatable. *SET param\_*_NAME_ in a query file does the same.

*--now* _TIME_
	What *now()* and *today()* stand for: Unix seconds, or a time in the server's zone.

*--strict*
	Also exit 1 for a plan that is not exact, or where a server with default
	settings could choose otherwise; see EXACTNESS.

*--expect* _NAME_
	Exit 1 unless this projection is chosen; *none* is the table itself. It
	applies to each statement that has no expectation of its own. A query with
	several reads meets it if any of them does.

*--what-if* _DEFINITION_
	Plan as if every part had *PROJECTION p (SELECT ...)* or
	*INDEX i x TYPE ...*, or were sorted by *ORDER BY (...)*. The name of a
	declared projection or index shows it materialized everywhere. Repeatable.
	This reads the columns of the key. A text index cannot be tried, and under
	another sorting key no skip index is applied. Granule bounds can differ
	from a real projection's where rows are wide enough for
	*index_granularity_bytes* to apply. As in ClickHouse, a compact part with
	deleted rows stays uncovered if *lightweight_mutation_projection_mode* is
	*drop*.

*--memory-limit* _SIZE_
	The memory for *--what-if*; 256MiB by default. Keys beyond it are sorted
	through a file in *TMPDIR*, which is removed afterwards.

*--clickhouse-version* 26.10|26.7
	Whose rules to follow; see VERSIONS.

*--verbose*
	Also show what each index leaves, and the mark ranges read from each part.

*parts*(1) has the common options. *--setting* overrides the query's SETTINGS.

# WHOLE QUERIES

Every read of a MergeTree table gets a plan. The totals are those of _PATH_, or of
the first table read if the query does not read _PATH_.

Names after FROM are looked up in the schema file, then in the data root. A view
is expanded. A Distributed table stands for its local table, and a materialized
view for the table that holds its rows. In a query that does not otherwise read
_PATH_, the first unknown name stands for it, with a warning.

A filter passes into each branch of a UNION, but not of an INTERSECT or EXCEPT.
It passes below a JOIN to the side that keeps all its rows, and a test of keys
alone to the other side too, if their types are the same. An outer join whose filter drops the filled-in rows
counts as an inner one.

A scalar, a set or an EXISTS is computed from the stored rows. That takes a subquery
of filters, GROUP BY, DISTINCT, ORDER BY, LIMIT and UNION ALL, which reads at most
a billion rows and gives at most a million. ClickHouse reads a scalar, and a set
that an index or PREWHERE needs, while it plans. As in its EXPLAIN, such a read is
listed but not added to the totals.

# THE CHOICE

The table's indexes prune first: *\_part* and *\_partition_id*, the parts'
min-max, the partition key, the primary key, then minmax, set, bloom_filter,
tokenbf_v1, ngrambf_v1 and text indexes; see *parts-indexes*(7). Then the first of these that applies decides:

. A lone *count()* is answered from row counts.
. *\_minmax_count_projection* answers from partition values and min-max files.
. An aggregate projection must store each aggregate as written, and the keys
  and the filter must be computable from its GROUP BY. A lambda that captures no
  column matches nothing. The projection wins a tie with the table.
. *\_exact_count_projection* counts the granules in which every row matches.
. A normal projection must hold every column read. It wins a tie only if its
  order serves the ORDER BY.

A projection costs its own marks plus the table's in the parts that it does not
cover; another projection may be picked for those. Each conjunct of its WHERE
must appear in the filter exactly, and one with IN, a lambda or a computed
constant matches no query. FINAL and SAMPLE read no projection, nor does a query
that calls *arrayJoin* before it aggregates, sorts or limits.

ClickHouse rewrites a query before it looks at indexes, and definitions are not
rewritten. So these can miss a key or a projection that is spelt the same way.
The remedy names the setting that prevents the rewrite, if there is one.

- _m['key']_, _t.1_, *length(s)* and *x IS NULL* read a subcolumn.
- *s LIKE 'a%'* becomes *startsWith*, *toYear(d) = 2025* a range, *sum(if(...))* a
  *sumIf*, and *quantile* at two levels a *quantiles*.
- Ten LIKE patterns joined by OR use no projection's key.
- An AND on a LowCardinality column uses no key if it reduces to one test:
  *c != 'a' AND c != 'b'*, or *c > 'a' AND c > 'b'*. *c NOT IN ('a', 'b')* does.
- A descending sort of a Nullable or Float column follows a key only with NULLS
  FIRST.
- A sorting key or a minmax or set index that holds an INTERVAL, such as
  *toStartOfInterval(ts, INTERVAL 1 HOUR)*, does not match that expression in a
  filter. A sorting key still serves a filter on _ts_ itself.
- A sorting key or minmax index on a Nullable column misses most conversions of
  it, such as *toDate(ts)*, and one on a Decimal misses a constant of a wider
  type. A set index follows the conversion.

# SETTINGS

These are modelled, with ClickHouse's defaults:

- optimize_use_projections, optimize_use_implicit_projections,
  optimize_use_projection_filtering, optimize_trivial_count_query,
  optimize_read_in_order, optimize_aggregation_in_order
- optimize_functions_to_subcolumns, optimize_empty_string_comparisons,
  optimize_or_like_chain, optimize_rewrite_like_perfect_affix,
  optimize_rewrite_regexp_functions, optimize_time_filter_with_preimage,
  optimize_injective_functions_in_group_by,
  optimize_injective_functions_inside_uniq,
  optimize_rewrite_aggregate_function_with_if,
  optimize_rewrite_sum_if_to_count_if,
  optimize_arithmetic_operations_in_aggregate_functions,
  optimize_aggregators_of_group_by_keys, optimize_syntax_fuse_functions,
  optimize_rewrite_array_exists_to_has, optimize_and_compare_chain,
  optimize_redundant_comparisons, optimize_extract_common_expressions
- force_optimize_projection, force_optimize_projection_name,
  prefer_optimize_projection, preferred_optimize_projection_name
- force_primary_key, force_index_by_date, force_data_skipping_indices
- use_primary_key, use_partition_pruning,
  use_partition_minmax_for_primary_key_pruning, use_skip_indexes,
  use_skip_indexes_if_final, use_skip_indexes_for_disjunctions,
  ignore_data_skipping_indices
- merge_tree_coarse_index_granularity, merge_tree_min_rows_for_seek
- final, do_not_merge_across_partitions_select_final,
  use_skip_indexes_if_final_exact_mode
- apply_patch_parts, aggregate_functions_null_for_empty

Five settings that are on by default are taken as 0, since their effect does
not show in index files: use_query_condition_cache,
use_statistics_for_part_pruning, use_skip_indexes_for_top_k,
use_top_k_dynamic_filtering and use_skip_indexes_on_data_read.

# EXACTNESS

A plan is *exact* if all that could bear on it is of a modelled kind. Otherwise
it names the cause. What is not modelled rules out no granule.

[[ *Of*
:[ *Exact needs*
|  A function on an indexed column
:  One whose effect on indexes is modelled, with a value that can be computed
|  A setting
:  One that is modelled, cannot bear on this plan, or has its default value
|  A subquery
:  No correlation, and a computed value if an index could use it
|  A JOIN
:  Known key types, and no OR over both sides in ON, nor in the filter of an outer join; unless it is ALL, a filter only on its keys or its preserved side
|  A source
:  No Merge or Buffer table, no table function that may read a table, and no Distributed table within a subquery or a JOIN
|  An index
:  No vector search, Hilbert curve or empty set; with an OR, no set of tuples, and no set index beside another index on its column or under NOT IN on a Nullable one
|  The table
:  All parts and pending changes in sight, and no ALTER pending on an indexed table
|  A limit
:  A read within max_rows_to_read and max_partitions_to_read

A server with default settings can still choose otherwise than its own EXPLAIN.
A warning says so, and *--strict* fails, where use_skip_indexes_on_data_read or
use_top_k_dynamic_filtering changes the choice, and where without data the table's
own key serves the filter too.

Row policies, a server profile's settings and the query condition cache are not
seen. A query that ClickHouse rejects for its types may still get a plan.

# VERSIONS

The 26.7 rules are tested against that engine. The 26.10 rules differ as
follows, and have unit tests only.

[[ *Rule*
:[ *26.7*
:[ *26.10*
|  prefer_optimize_projection
:  unknown setting
:  as force, without the error
|  force_optimize_projection
:  more marks lose
:  the cheapest usable one wins
|  force_primary_key, unused projection key
:  the query fails
:  the projection is skipped
|  DROP or RENAME COLUMN pending on a part
:  not examined
:  uncovered, if the column is involved
|  Part with exactly counted granules
:  may read a projection
:  uncovered

# JSON

*chosen* is null for the table itself. *marks* is what the plan reads, and
*base_marks* what it reads without projections; they are null where metadata
answers. Each of *candidates* has *name*, *role*, *marks*, *reason* and *remedy*,
and if it was costed *rows*, *projection_marks*, *uncovered_marks*,
*uncovered_parts* and *estimated_marks_if_materialized*. Further fields are
*reads*, *steps*, *error*, *ok*, *exact*, *inexact*, *warnings* and
*assumed_settings*.

*scans* has an object for each read, with its *table*, its *stage* (*main*, *set* or
*advance*) and its own *chosen*, *marks*, *candidates*, *reads* and *steps*. With a
file or a log, *queries* holds the fields above for each statement, with its *line*
and *count*, and *skipped* the *line*, *count* and *reason* of the others.

# EXIT STATUS

1 if an expectation or *--strict* is not met, or if ClickHouse would fail a query because of a
setting. 2 for SQL that does not parse or names an unknown column.

# EXAMPLES

```
parts explain-projection data/shop/visits \\
    --query "SELECT ms FROM visits WHERE city = 'Oslo'"
parts explain-projection data/shop/visits \\
    --query "SELECT city FROM visits WHERE ms < 20" \\
    --what-if "PROJECTION by_ms (SELECT city ORDER BY ms)"
parts explain-projection --schema migrations.sql --query-file app.sql --strict
```

# SEE ALSO

*parts*(1), *parts-advise*(1), *parts-materialize*(1), *parts-recipes*(7)
