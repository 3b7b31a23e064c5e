parts-explain-projection(1)

# NAME

parts-explain-projection - show which projection a query would read, and why not the others

# SYNOPSIS

*parts explain-projection* _PATH_ (*--query* _SQL_ | *--query-file* _FILE_) [_OPTION_]...

# DESCRIPTION

Plans a SELECT as ClickHouse does, from the table's index files alone. It gives
the projection that is chosen, the marks that are read, and for every other
projection the reason and, where there is one, the fix. A mark is one granule.

A projection is *read*, used as a *filter* (its index rules out whole parts,
and the rows come from elsewhere), or *unused*. In the chart, the solid part of
a bar is the projection's own marks; the shaded part is read from the table, in
the parts that lack the projection or have it broken.

The query reads one table, directly or through subqueries and WITH, and may start
with EXPLAIN. The name after FROM is not compared with _PATH_. JOIN, UNION and
table functions are refused.

# OPTIONS

*--query* _SQL_
	The SELECT to plan.

*--query-file* _FILE_
	Statements separated by semicolons; *-* is standard input. A comment
	*-- expect:* _NAME_ above a statement sets its expectation. A SET holds for
	the statements after it, and USE is skipped.

*--expect* _NAME_
	Exit 1 unless this projection is chosen; *none* is the table itself. It
	applies to each statement that has no expectation of its own.

*--what-if* _DEFINITION_
	Plan as if every part had this projection: *PROJECTION p (SELECT ...)*, or
	the name of a declared one, to see it materialized everywhere. Repeatable.
	This reads and sorts the columns of its key. Granule bounds can differ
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

# THE CHOICE

The table's indexes prune first: *\_part* and *\_partition_id*, the parts'
min-max, the partition key, the primary key, then minmax, set, bloom_filter,
tokenbf_v1 and ngrambf_v1 indexes. Then the first of these that applies decides:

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
  optimize_aggregators_of_group_by_keys, optimize_syntax_fuse_functions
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
use_top_k_dynamic_filtering and use_skip_indexes_on_data_read. A warning says
when the last of them would change a default server's choice.

The result is marked *inexact*, with the cause, when something that is not
modelled could change it: an unknown function or a subquery over an indexed
column, an unknown function in a key, a text or vector index, another setting, a
read past max_rows_to_read or max_partitions_to_read, or FINAL together with a
skip index. Row policies and a server profile's settings are not seen. A query
that ClickHouse rejects for its types may still get a plan.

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
|  A part and its projection lack a needed column
:  covered
:  uncovered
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
*assumed_settings*. With *--query-file*, *queries* holds such an object for each
statement.

# EXIT STATUS

1 if an expectation is not met, or if ClickHouse would fail a query because of a
setting. 2 for SQL that does not parse or names an unknown column.

# EXAMPLES

```
parts explain-projection data/shop/visits \\
    --query "SELECT ms FROM visits WHERE city = 'Oslo'"
parts explain-projection data/shop/visits \\
    --query "SELECT city FROM visits WHERE ms < 20" \\
    --what-if "PROJECTION by_ms (SELECT city ORDER BY ms)"
```

# SEE ALSO

*parts*(1), *parts-advise*(1), *parts-materialize*(1), *parts-recipes*(7)
