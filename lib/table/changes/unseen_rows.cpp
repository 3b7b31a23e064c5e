#include "lib/table/changes/unseen_rows.h"

#include "formats/base/quoting.h"
#include "lib/table/changes/pending_changes.h"
#include "lib/table/origin.h"

#include <algorithm>

namespace parts {
namespace {

/// A part that a transaction wrote counts only once that has committed, and no longer once one has removed it.
void require_committed(const Part& part) {
    const std::optional<std::string> record = part.read_unlisted("txn_version.txt");
    const auto says = [&](std::string_view text) { return record && record->find(text) != std::string::npos; };
    const bool committed =
        says("creation_tid: (1, 1,") || (says("creation_csn: ") && !says("creation_csn: 18446744073709551615"));
    if (record && (!committed || says("removal_csn: ")))
        throw Error::refused("this part belongs to a transaction that did not commit, or one has removed it",
                             "start a server on this table once, so that it settles its transactions")
            .in(part.path_of("txn_version.txt"));
}

void require_no_delete_bitmap(const Part& part) {
    for (const DirectoryEntry& entry : part.storage.list(part.directory))
        if (entry.name.starts_with("delete_bitmap_"))
            throw Error::refused("the deleted rows of a table with a UNIQUE KEY are not supported")
                .in(part.path_of(entry.name));
}

void require_no_unseen_rename(const TableDefinition& table, const Part& part, const Error& why_unknown) {
    for (const NameAndType& stored : *part.columns) {
        if (table.find_column(stored.name) != nullptr || hidden_column_type(stored.name) ||
            !stored_position(part, stored.name))
            continue;
        for (const ColumnDefinition& column : table.columns)
            if (column.type->name == stored.type->name && !supplies_column(part, column.name))
                throw Error::refused("the part stores " + quote_name_if_needed(stored.name) + " and lacks " +
                                         quote_name_if_needed(column.name) + ", as if a RENAME COLUMN were pending; " +
                                         why_unknown.cause,
                                     "let the server finish its mutations; --allow-partial reads the part as it is")
                    .in(part.directory);
    }
}

} // namespace

std::optional<Error> why_rows_are_not_as_stored(const TableSnapshot& table, const Part& part, bool is_for_select) try {
    if (table.origin && table.origin->allows_partial)
        return std::nullopt;
    require_committed(part);
    // A definition with a UNIQUE KEY is refused, so only without one can such a part get here.
    if (!table.definition || table.has_given_definition)
        require_no_delete_bitmap(part);
    if (const Error* why = table.why_unknown(Fact::pending_changes);
        why && is_for_select && table.definition && !table.is_detached)
        require_no_unseen_rename(*table.definition, part, *why);
    return std::nullopt;
} catch (const Error& error) {
    return error;
}

} // namespace parts
