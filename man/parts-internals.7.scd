parts-internals(7)

# NAME

parts-internals - a tour of the source, for a new contributor

# THE FOLDERS

A folder includes only those below it. _tests/cli/test_includes.py_ holds that,
and names the few commands that use another.

```
cli/            arguments, text and JSON views, one file for each command
lib/
  inspect/ check/ export/ diff/ plan/ advise/       a folder for each command
  merge/ materialize/ salvage/ rewrite/
  query/        names, rewrites and reads of a SELECT
  build/        PartBuilder and its sinks; install/ stages and installs parts
  scan/         a table's rows under a filter
  index/        key conditions; kinds/ of skip index; statistics/
  rows/         source/ reads a part; sort/, merge/ and combine/ order and fold
  table/        TableSnapshot; server/ is its configuration; changes/ wait on it
  schema/       the definition bound to types; typed settings
  expr/ sql/    typed expressions and functions; the parser
  wording/      counts, sizes and lists as text
formats/
  part/         a part's files
  codec/        compressed blocks
  column/       types, batches and their streams; aggregate/ states
  storage/      files: local, encrypted, object/, backup/, archive/
  base/         errors, buffers, hashes, Context
```

Data goes one way too:

```
paths -> TableSnapshot -> rows -> merge, sort or filter -> PartBuilder -> Staging
```

# FIVE THINGS TO KNOW

*TableSnapshot* is the only way to open a table. It has the definition, the parts
on all disks, the pending changes, and what is _not_ known. A command calls
*require* for each *Fact* that it needs, and reports the other unknowns. Opening
reads directory listings and metadata, and no rows.

A *Part* is its metadata; indexes are read on demand. No checksum covers
_columns.txt_, so loading holds it against the part's other files. One loader
serves all commands. It throws at the first fault, or for *inspect*, *check* and
*salvage* collects the faults and loads what it can.

A *Column* is a tree of flat buffers that mirrors the streams on disk, and a
*Block* is a batch of them. There are only six layouts, so code that moves rows is
short. One *Serialization* for each type names, reads and writes its streams;
wide and compact parts differ only in the streams that they hand it.

An *Expr* is an immutable typed tree with its constants folded. What cannot be
computed is bound as an opaque node that carries its reason, so only the work
that needs its values is refused. Each projection is a small table definition of
its own, with columns named as on disk.

A *Context* holds the threads and the memory budget of a run. Allocations count
by their real size. Batches are sized from the limit alone, never from the number
of threads, so that the same inputs always give the same bytes.

An *Error* has a kind, which decides the exit code. Keep _damaged_ for what is
proved wrong. What is out of reach is _unreadable_, and what is not understood is
_refused_.

# ONE MERGE

Follow *parts merge TABLE --output DIR*.

. _cli/merge.cpp_ turns the flags into options and opens the snapshot.
. _lib/merge/merge_table.cpp_ loads the sources and attaches their pending
  changes. _merge_runs.cpp_ groups them, and a *PartitionMerge* for each run decides
  the name, the layout, the algorithm and the fate of each projection.
  _lib/build/install_ tests the assumptions. Every refusal that metadata allows
  has now been made, and nothing is written yet.
. _lib/rows/source_ reads each column as the table sees it today: renamed, cast,
  filled from its default, patched and mutated. A column that needs none of this
  is read without a copy.
. _lib/rows/merge/window_cutter.cpp_ reads keys from whichever source is furthest
  behind, and cuts a window where no unread row can come earlier.
. _lib/rows/sort_ orders several windows at once. The bits in which a window's keys
  differ are packed with the row number into one word, and the sources' runs of
  words are merged. Ties are packed again from the bits that follow. Deletes, the
  engine's rule and TTL then apply.
. *PartBuilder* fixes the granules and the primary index. Each column is a lane that
  gathers and hashes while the window is in cache, and lends its blocks to idle
  threads to compress and write. The same windows
  feed the sinks: skip indexes, statistics, min-max files, TTL ranges and rebuilt
  projections. Nothing is read back.
. *Staging* syncs the parts and names them, and _cli/installing.cpp_ prints the script.

A horizontal merge runs all lanes in this pipeline. A vertical one runs only those
that decide the order, saves the order, and replays it for one column on each
thread.

Where a window is whole granules of one wide source, lanes reuse its compressed
blocks. Each is still verified and decompressed, for the uncompressed hash.

Sources that do not fit in memory together merge in levels, through scratch
parts. The engine's rule waits for the last level, because Collapsing and Summing
give other rows when applied in stages.

Each Dynamic or JSON source has its own list of types and paths. A merge reads all
those lists first, into *DynamicStructures*, and chooses the result's from them.
On the way, such a column is *split* (_split_column.h_): it has a child for each
member or path of the result, which readers fill directly, so only a value that
moves into or out of the shared streams is parsed. A wide JSON column with many
paths is divided into *shares*, each a lane that opens only its own files. A column
that a rule or a sink reads keeps its rows as strings in RowBinary form.

# ONE PLAN

Take *SELECT ms FROM recent JOIN users USING id WHERE city = 'Oslo'*, where _recent_ is
a view of the table.

. _lib/sql_ parses it, and _lib/query/linking.cpp_ turns the view into a subquery.
. _statement.cpp_ finds the reads. It treats the JOIN as one made-up table, binds the
  SELECT to that, and has _joins.cpp_ say which columns and conditions each source
  gets. Each source is then a SELECT of its own. A UNION goes the same way, and a
  subquery in an expression is run by _select_rows.cpp_.
. _flat_query.cpp_ merges a chain of plain subqueries into one query of the table's
  columns, and _query.cpp_ binds that and applies ClickHouse's rewrites.
. The condition becomes a *Filter* of _lib/index_: ANDs and ORs of leaves. Each index
  judges the leaves that it understands. A *KeyCondition* does so on boxes of key
  ranges, and a *SkipCondition* on stored granules.
. In _lib/plan_, _table_read.cpp_ prunes the table, _matching.cpp_ says which
  projections can answer, and _choice.cpp_ costs them in the order declared.
. _exactness.cpp_ holds the read against the lists of what is modelled.

Pruning better than ClickHouse is a wrong answer, so its blind spots are kept on
purpose. What-if is a copy of *TableIndexes* whose new indexes are built from rows, and
the choice cannot tell those from stored ones. _lib/advise_ plans the workload on one
such copy for each proposal.

# HOW TO ADD

A command
	A folder in _lib_, and one description in _cli_, from which parsing, *--help* and
	the completions follow. List it in _cli/command.cpp_ and write its page.

A codec
	A file in _formats/codec_ that defines a *CodecMethod*, and an entry in the list in
	_codec.cpp_.

A function
	A row in its family's table under _lib/expr/functions_: a name, argument counts,
	and a binder that turns argument types into a result type and a kernel over whole
	columns. The evaluator removes LowCardinality and NULLs around a kernel, so each is
	written once; a combination of other functions can be a SQL formula. Add a line
	under _tests/differential/functions_, and the name to *parts-functions*(7).

An aggregate function
	A file in _formats/column/aggregate_ that describes one state: how to add a row,
	merge stored bytes and write itself. _family.h_ makes a batch of it, and its row in
	_registry.cpp_ gives it the combinators.

A kind of skip index
	A folder in _lib/index/kinds_ with a *GranularIndex*, or a *SkipIndex* if it has no
	granules, and a row in _kinds.cpp_. It supplies a writer, a verifier and a condition.

A storage
	A *FileSystem* in _formats/storage_. A kind of disk is chosen in
	_lib/table/server/server.cpp_, and a kind of backup in _lib/table/path_search.cpp_.

A MergeTree setting
	A member of *TableSettings* and a row in _table_settings.cpp_ if it has an effect,
	and otherwise a word in _setting_classes.cpp_.

Whatever it is, take the expected result from ClickHouse: *parts-testing*(7).

# SEE ALSO

*parts*(1), *parts-formats*(7), *parts-testing*(7)
