#pragma once

#include "lib/table/changes/pending.h"

namespace parts {

/// A mutation or a patch part, and how many active parts it has yet to change.
struct PendingWork {
    int64_t version = 0;
    std::string name;     ///< Of the mutation's file, or of the patch part.
    std::string commands; ///< Of a mutation, or why they are not known.
    uint64_t parts = 0;
};

/// Ascending, without those that are done.
std::vector<PendingWork> pending_mutations(const TableSnapshot& table, const TableChanges& changes);
/// All active ones, in name order: a patch part outlives its work.
std::vector<PendingWork> patch_parts(const TableSnapshot& table, const TableChanges& changes);

} // namespace parts
