parts-indexes(7)

# NAME

parts-indexes - the skip indexes and column statistics that parts builds, verifies and searches

# DESCRIPTION

Every part that *parts* writes gets the table's skip indexes and column
statistics, as materialize_skip_indexes_on_merge,
exclude_materialize_skip_indexes_on_merge and materialize_statistics_on_merge
allow. *parts-check*(1) holds them against the rows, and
*parts-explain-projection*(1) searches the indexes as ClickHouse does.

A wrong index hides rows without an error, whereas a missing one only costs time.
So what cannot be written exactly is left out, with a notice, and the install
script has the MATERIALIZE INDEX or MATERIALIZE STATISTICS that supplies it.

# SKIP INDEXES

[[ *Type*
:[ *Left out*
|  minmax
:  over an Array that holds floats or NULLs
|  set
:  never
|  bloom_filter
:  at a rate that is exactly a step of ClickHouse's sizing table, but for 0.001
|  tokenbf_v1, ngrambf_v1, sparse_grams
:  over Nullable text; past 1 GiB or 1024 hash functions
|  text
:  see below
|  vector_similarity and all others
:  always

An index over an unknown function, or over a whole JSON, Dynamic, Variant or
AggregateFunction value, is left out too.

# TEXT INDEXES

The tokenizers are splitByNonAlpha, splitByString, asciiCJK, ngrams, sparseGrams
and array, under any of their names. A preprocessor or postprocessor may use any
function of *parts-functions*(7). Both posting list codecs, none and bitpacking,
are written, and the arguments and settings for the size of blocks are followed.

The index is built from the rows, in sorted runs that go to scratch files in the
new part's directory once they pass 2 MiB. Memory does not grow with the number
of rows, but for about a thousandth of the index's size.

It is written in the format that the sources have: that of ClickHouse 26.7, or
that of 26.5. If no source has the index, it gets the older format, which both
read. It is left out:

- with support_phrase_search, or any argument or tokenizer not named here;
- if a source has it in another format;
- if no source has it, and the sources may be from a server before 26.3;
- if a processor refuses some text, or the part has 2^32 rows or more.

A server answers some searches from a text index alone, so *parts-check*(1)
reports a row too many as well as a row too few. It does not verify positions.

The planner follows =, IN, LIKE, ILIKE, startsWith, endsWith, match,
multiSearchAny, multiMatchAny, hasToken, hasAnyTokens, hasAllTokens, hasPhrase,
has, hasAny, hasAll, the mapContains functions and tests of *map['key']*. What
hasAnyTokens, hasAllTokens and hasPhrase mean depends on the index, so they are
planned but never computed.

# COLUMN STATISTICS

The kinds basic, minmax, tdigest, uniq and uniq_v2 are written, in the format of
ClickHouse 26.7, which 26.5 passes over. A column gets those that it declares and
those of auto_statistics_types. Where neither the table nor the server's
configuration states that setting, it gets the default kinds that a source has,
and a numeric column gets basic in any case: its bounds are what rules a part out.

If a merge changes no row and the sources have statistics for most rows, those
are merged and only the other sources are read. Otherwise they are built from the
rows. They are left out if a source has them in another format, or if none has
any and the sources may be from a server before 26.3. The kind countmin is always
left out.

*parts-check*(1) verifies the bounds and whether there are NULLs. The sketches
guide only estimates, and are checked by their hash.

# FILES

_var_ is a varint, and _str_ a _var_ length with its bytes. A text index has three
files, each with one mark:

_skp\_idx\_NAME.idx_
	Compressed. _var_ version; from version 1 _var_ codec (1 for bitpacking); in
	version 2 _var_ has positions; _var_ blocks; each block's first token as _str_;
	each block's 64-bit offset in the dictionary.

_skp\_idx\_NAME.dct.idx_
	Each block starts a compressed block: _var_ is front-coded, _var_ count, the
	tokens in order, then an entry for each. A front-coded token after the first is a
	_var_ count of shared bytes and a _str_. An entry is _var_ flags and _var_ rows,
	and then up to 6 rows as _var_, or else its segments: a _var_ count unless there
	is flagged to be one, and for each _var_ offset, first row and last row.

_skp\_idx\_NAME.pst.idx_
	Not compressed. A segment is up to 12 rows as _var_, a _str_ with a portable
	Roaring bitmap, or bitpacked gaps in blocks of 128.

_statistics.packed_
	A compressed member for each column: 16-bit version 4, a 64-bit mask of kinds,
	_str_ type, 64-bit rows, then each kind's 64-bit size and payload.

# SEE ALSO

*parts*(1), *parts-merge*(1), *parts-check*(1), *parts-formats*(7)
