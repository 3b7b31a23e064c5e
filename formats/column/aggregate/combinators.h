#pragma once

#include "formats/column/aggregate/family.h"
#include "formats/column/aggregate/held_value.h"

// Functions that wrap another. Each takes the function that its own arguments lead to.

namespace parts {

/// Skips rows with a NULL argument. With `conditional`, `inner` is an -If, and a row that fails counts as absent too.
OwnedFunction skipping_nulls(OwnedFunction inner, OnlyNulls only_nulls, bool conditional);
OwnedFunction with_if(OwnedFunction inner);
OwnedFunction with_array(OwnedFunction inner);
/// -OrNull or -OrDefault.
OwnedFunction with_fallback(OwnedFunction inner, bool null);
/// -State: the result is the state, of the type `result`.
OwnedFunction with_state(OwnedFunction inner, TypePtr result);
/// -Merge: the argument holds states.
OwnedFunction with_merge(OwnedFunction inner);
OwnedFunction with_map(OwnedFunction inner, TypePtr key);
OwnedFunction with_for_each(OwnedFunction inner);
/// -ArgMin or -ArgMax.
OwnedFunction with_best_key(OwnedFunction inner, TypePtr key, Preference preference);
/// -Distinct keeps only the set of values; `inner` never sees them until it is finalized.
OwnedFunction with_distinct(const AggregateFunction& inner, const AggregateRequest& call);

/// The items of equally long arrays as a function's arguments, with the row of each.
struct ArrayItems {
    explicit ArrayItems(Arguments arrays);
    std::vector<const Column*> columns;
    Buffer<uint32_t> rows;
};

} // namespace parts
