parts-aggregates(7)

# NAME

parts-aggregates - how parts combines rows and aggregate states

# ENGINES THAT COMBINE ROWS

SummingMergeTree, AggregatingMergeTree and CoalescingMergeTree make one row of
the rows that share a sorting key. A value that no rule below covers is taken
from the first of them.

[[ *Engine*
:[ *Combines*
:[ *Leaves alone*
|  Aggregating
:  AggregateFunction, SimpleAggregateFunction
:  a column that is itself an element of ORDER BY
|  Summing
:  those, numbers, and a Nested whose name ends in Map
:  what either key names, and what the engine's list omits
|  Coalescing
:  those states; any other column takes its last value that is not NULL
:  the same

A key that names _t.a_ does not name _t_. With allow_tuple_element_aggregation,
each element of a Tuple counts as a column.

Summing drops a row whose sums are all zero, unless the table has a state or a
summed map. A column that was added, and that no part stores yet, counts here
with its type's default. If it is summed and has a DEFAULT that cannot be
computed, the merge is refused.

A merge is refused if combining would change a row's sorting key or partition,
as with a sum in PARTITION BY. A server writes such a part, and its indexes then
disagree with its rows.

# AGGREGATE FUNCTIONS

States are merged for Aggregating tables and projections, and built from rows
when a projection is rebuilt. The last column tells whether the function's
result can be computed too. Only GROUP BY in a TTL rule, finalizeAggregation
and its kin need that.

[[ *Functions*
:[ *Result*
|  count, sum, sumWithOverflow, sumKahan, sumCount, avg
:  yes
|  avgWeighted, except of floats with whole weights
:  no
|  min, max, any, anyLast, their \_respect_nulls forms, anyHeavy
:  yes
|  argMin, argMax, argAndMin, argAndMax
:  yes
|  groupBitAnd, groupBitOr, groupBitXor, groupBitmap
:  yes
|  varPop, varSamp, stddevPop, stddevSamp, covarPop, covarSamp
:  yes
|  their Stable forms, corr, corrStable, skewPop, skewSamp, kurtPop, kurtSamp
:  no
|  uniq, uniqExact, uniqUpTo
:  yes
|  uniqHLL12, uniqCombined, uniqCombined64
:  no
|  topK, topKWeighted, approx_top_k, approx_top_sum
:  yes
|  groupArray, groupArrayLast, groupUniqArray
:  yes
|  groupConcat, built only from String and integers
:  yes
|  sumMap, sumMapWithOverflow, minMap, maxMap, of arrays without NULLs
:  yes
|  retention, deltaSumTimestamp
:  yes
|  windowFunnel without strict_once, sequenceMatch, sequenceCount
:  no
|  quantile, quantileExact and its Low, High, Inclusive and Exclusive forms
:  no
|  quantileTiming, quantileTDigest, quantileBFloat16, their Weighted forms
:  no
|  quantileExactWeighted, quantileInterpolatedWeighted, quantileDD
:  no

Each quantile function has its quantiles and median forms. Arguments may be
Nullable or LowCardinality. The combinators are -If, -Array, -Map, -ForEach,
\-ArgMin, -ArgMax, -OrNull, -OrDefault, -State, -SimpleState, -Merge, and
\-Distinct with one argument and no result. Together these cover every function
that SimpleAggregateFunction allows.

The states of deltaSum, entropy, exponentialMovingAverage, histogram,
intervalLengthSum, quantileDeterministic, quantileGK, simpleLinearRegression and
timeSeriesLastTwoSamples are read and copied. A merge that would have to combine
two of them, or build one, is refused.

A stored state has no length, so a column of any other function cannot even be
read.

# LIMITS

Sums of floats depend on the order of the rows. A rebuilt projection can
therefore differ from ClickHouse's in the last digits, as two of ClickHouse's own
merges can.

topK is an estimate. Its counters, and its choice among equally frequent values,
are those of ClickHouse 26.7; other releases read them, but would have chosen
otherwise.

# SEE ALSO

*parts*(1), *parts-merge*(1), *parts-formats*(7), *parts-functions*(7)
