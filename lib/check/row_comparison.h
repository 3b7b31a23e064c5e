#pragma once

#include "lib/table/snapshot.h"

#include <set>

// Names and block numbers do not say whether the rows of one part are in others: it may have been taken out before its
// neighbours merged, and a mutation may have deleted rows. So rows are compared, by hashes of 64 bits, in as many
// passes as the memory limit makes necessary. Equal rows count as often as they occur, and deleted ones not at all.

namespace parts {

/// What some parts have of the rows of another.
struct RowComparison {
    uint64_t rows = 0;    ///< Those that could be read.
    uint64_t missing = 0; ///< Of these.
    /// The positions of earlier ones of the compared parts that have some of its rows. Of several, the last for each
    /// row.
    std::set<size_t> repeats;
    std::optional<Error> damage; ///< Why it was not read to its end.
};

/// One for each of `parts`. `table` may be null. Throws if one of the `others` does not read.
std::vector<RowComparison> compare_rows_with(const TableDefinition* table, std::span<const Part> parts,
                                             std::span<const Part> others);

/// How many rows of `parts` are not in `others`, as SELECT sees both. Throws if a part does not read.
uint64_t count_rows_missing(const TableSnapshot& table, std::span<const PartPlace> parts,
                            std::span<const PartPlace> others);

} // namespace parts
