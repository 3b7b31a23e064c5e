parts-formats(7)

# NAME

parts-formats - the types, codecs and layouts that parts supports

# DESCRIPTION

Everything listed here is both read and written, unless its entry says
otherwise. Anything else is refused by name with exit status 4, and nothing is
written.

# TYPES

Types nest in any way that ClickHouse allows.

[[ *Kind*
:[ *Types*
|  Numbers
:  Int8 to Int256, UInt8 to UInt256, Bool, BFloat16, Float32, Float64, Decimal
|  Times
:  Date, Date32, DateTime, DateTime64, Time, Time64
|  Text
:  String, FixedString, Enum8, Enum16
|  Identifiers
:  UUID, IPv4, IPv6
|  Containers
:  Nullable, LowCardinality, Array, Tuple, Map, Nested, QBit
|  Geo
:  Point, Ring, LineString, MultiLineString, Polygon, MultiPolygon, Geometry
|  Open
:  Variant, Dynamic, JSON
|  States
:  AggregateFunction, SimpleAggregateFunction

The old type Object('json') is refused. A QBit prints as an array of its elements.

# CODECS

A merge keeps each column's declared codec. Sizes and null maps get only the
general-purpose codecs of a chain.

[[ *Codec*
:[ *Arguments*
|  NONE, LZ4
:  none
|  LZ4HC
:  level
|  ZSTD
:  level, window
|  Delta, DoubleDelta, Gorilla
:  item width
|  T64
:  'byte' or 'bit'
|  GCD
:  none
|  FPC
:  level, item width
|  ALP
:  AUTO, STD or RD; STD is written if none is given

ZSTD_QAT is written as ZSTD. The encrypting codecs, DEFLATE_QPL, Quantized and
ZXC are refused.

# LAYOUTS

The result of a merge is in no newer layout than its sources, unless a setting of
the table asks for one. Where neither the table nor a visible configuration
states a setting, the result follows what the sources' files show: the
compression of marks and primary index, the versions of serializations, shared
sizes of Nested columns, the escaping of Variant members, the length from which
file names are hashed, and the kind and buckets of shared JSON data.

[[ *Item*
:[ *Forms*
|  Part
:  wide, compact, empty; packed into data.packed, which is read and not written
|  Part names
:  by partition, or by dates and without count.txt
|  Marks
:  .mrk, .mrk2, .mrk3, .mrk4 and their compressed forms
|  Primary index
:  primary.idx, primary.cidx
|  checksums.txt
:  versions 2 to 4 are read; 4 is written
|  serialization.json
:  absent, version 0, version 1
|  File names
:  escaped, hashed; Variant members escaped or not
|  String
:  with or without a stream of sizes
|  Sparse
:  plain values, Nullable, Tuple elements
|  LowCardinality
:  shared, local and overflowing dictionaries
|  Map
:  plain or in buckets
|  Variant
:  basic and compact discriminators
|  Dynamic, JSON
:  v1, v2, v3
|  Shared JSON data
:  map, map_with_buckets, advanced

A merge gives streams of their own to the types and paths that the sources'
statistics show as the most used, up to the column's limits and those of
*merge_max_dynamic_subcolumns_in_wide_part* or *\_in_compact_part*. All other
values go to the shared streams, so none is lost.

The number of a Map's buckets follows the table's settings and the Map's mean size
in the sources. A Map whose keys are floats or containers gets one bucket.

Packed parts are tested only on parts that the tests pack themselves, because the
reference engine writes none.

# NEWER FORMATS

A version of a file or a serialization, a codec, a type or a listed file that is
not named here is *unsupported*, and never damage. *parts check* says so, and a
command that would write from such a part refuses. Only a version number above
64, which no format has come near, counts as damage.

# SEE ALSO

*parts*(1), *parts-merge*(1), *parts-aggregates*(7), *parts-internals*(7)
