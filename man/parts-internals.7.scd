parts-internals(7)

# NAME

parts-internals - how the source of parts is laid out, and how a merge works

# LAYERS

Includes point one way: _cli_, _lib_, _formats_.

[[ _cli_
:[ Arguments, one file for each command, text and JSON views
|  _lib/sql_
:  Lexer, parser and syntax tree
|  _lib/expr_
:  Typed expressions, functions over batches, casts
|  _lib/table_
:  The bound definition; finding tables; a part's rows under the definition
|  _lib/index_, _lib/plan_
:  Index analysis; projection choice, what-if and advice
|  _lib/merge_
:  Sorted sources to sorted columns: order, engine rules, TTL, levels
|  _lib/write_
:  Whole parts: selection, layout, indexes, projections, staging
|  _lib/inspect_, _lib/check_, _lib/print_
:  Overviews and drafts; findings and salvage; rows as text
|  _formats/io_
:  Errors, files, hashes, threads
|  _formats/codec_, _formats/aggregate_
:  Compressed blocks; aggregate states
|  _formats/column_, _formats/part_
:  Types, batches and their streams; a part's files

# COLUMNS

A *Column* is a tree of flat buffers that mirrors the streams on disk. Aggregate
states and Variant, Dynamic and JSON values are held as strings in RowBinary
form, so code that moves rows knows only six layouts.

One *Serialization* for each type names, reads and writes its streams. Wide and
compact parts differ only in the *Streams* they hand it.

# CODECS AND STATES

A codec is one file in _formats/codec_ that defines a *CodecMethod*, and one
entry in the list in _codec.cpp_.

A family of aggregate functions is one file in _formats/aggregate_. It describes
a single state: how to add a row, merge stored bytes and write itself.
_family.h_ turns that into a batch of states, and _registry.cpp_ wraps the
combinators and the handling of NULL around it. Sets of hashes only append, and
sort when they have doubled, so a state that meets no other is simply copied.

Each Dynamic or JSON source has its own list of types and paths. A merge reads
all those lists first, into *DynamicStructures*, and the writer chooses the
result's list from them. *parts-formats*(7) lists what is supported.

# THE DEFINITION

_lib/table/definition.h_ binds a CREATE statement to types once, for all
commands. ALIAS and EPHEMERAL columns are replaced by their expressions. What
cannot be computed becomes an opaque node that carries its reason, so only an
operation that needs its values refuses. Each projection gets a small table
definition of its own, with columns named as on disk.

_lib/table/part_rows.h_ reads a part under that definition: it casts columns of
an older type, computes the defaults of missing ones, and supplies the hidden
ones. A column that needs none of this is read without a copy.

A command is one description in _cli/_, from which parsing, *--help* and the
completions all follow.

# EXPRESSIONS

_lib/expr_ binds a syntax tree to an immutable typed tree, and folds its
constants. A function is one row in its family's table under
_lib/expr/functions_: a name, its argument counts, and a binder that turns
argument types into a result type and a kernel over whole columns. The evaluator
removes LowCardinality and NULLs before a kernel runs and restores them after,
and numbers are widened to 64 bits, so each kernel is written once. A function
that is a combination of others is written as a SQL formula.

Conditions are computed on all rows first. Only if that fails are the branches
of if, AND and OR computed again, on the rows that reach them.

To add a function, add its row, a line under _tests/differential/functions_,
and its name to *parts-functions*(7).

# PARTS AND TABLES

Finding tables reads directory listings and _metadata/_, and opens no part.
Every path goes through a *Storage*, which is the file system or the view that a
_.backup_ file describes.

A *Part* is its metadata. Parts with equal column lists share one, and indexes
are read on demand. No checksum covers _columns.txt_, so loading holds it against
the substreams, _serialization.json_ and the listed files. One loader serves all
commands: it throws at the first fault, or for *inspect*, *check* and *salvage*
collects the faults and loads what it can.

*check* goes through a part in stages: the file list, the hashes, each column
against its marks, then keys, skip indexes and projections against the rows. A
normal projection is compared by a sum of row hashes. An aggregate one is
aggregated again, about a million groups in a pass. What the parts mean for each
other is concluded last, from their names.

# THE PLANNER

A SELECT is flattened to one query over the table's columns, bound, and given
ClickHouse's rewrites. Its condition becomes a *Filter*: ANDs and ORs of leaves.
Each index judges the leaves that it understands. A *KeyCondition* does so on
boxes of key ranges, for the min-max files, the partition key, the primary key
and each projection's key; a *SkipCondition* does so on stored granules.

_table_read.cpp_ prunes the table, _matching.cpp_ says which projections can
answer, and _choice.cpp_ costs them in the order declared. Pruning better than
ClickHouse is a wrong answer, so its blind spots are kept on purpose.

What-if sorts a part's keys into the same *SparseIndex* that a stored projection
loads, and the choice cannot tell the two apart. Advice plans a workload once
for each proposal.

# THE MERGE

A merge is a pipeline of windows, each a key range of up to about 32,000 rows.

. *Cut.* The key columns are read from whichever source is furthest behind, and
  cut where no unread row can come earlier. Cuts depend on the data alone.
. *Order.* Several windows at once. The bits in which a window's keys differ are
  packed with the row number into one word, and the sources' runs of words are
  merged without branches. Ties are packed again from the bits that follow.
  Deletes, the engine's rule and TTL then apply.
. *Place.* Granule bounds and the primary index are fixed, window by window.
. *Write.* Each column is a lane that decompresses, gathers, compresses and
  hashes while the window is in cache. Idle threads take blocks from busy lanes.

A horizontal merge runs all lanes in this pipeline. A vertical one runs only the
lanes of the columns that decide the order, saves the order (two bytes a row, on
disk past 4 MiB), and replays it for one column on each thread.

Where a window is whole granules of one wide source, lanes reuse its compressed
blocks. Each is still verified and decompressed, for the uncompressed hash.
LowCardinality, Variant, Dynamic, JSON and Nested columns are always re-encoded.

More than 128 sources, or more than fit in memory, merge in levels through
scratch parts. The engine's rule waits for the last level, because Collapsing
and Summing give other rows when applied in stages.

Skip indexes, min-max files, TTL ranges and rebuilt projections are made by
reading the written columns back, so merge, materialize and salvage share that
code. A projection is a small table: its runs are sorted or aggregated in
memory, then merged like any other sources.

Nothing that shapes the output may depend on the number of threads. The plan is
made first, and a memory limit then lowers the threads to fit it.
