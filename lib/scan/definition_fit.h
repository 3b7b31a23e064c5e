#pragma once

#include "lib/scan/part_evidence.h"
#include "lib/table/snapshot.h"

// A --schema file is a claim about the parts. It is compared with the server's own definition, and where that is out of
// sight, with what the parts record.

namespace parts {

/// What of a definition a result depends on.
struct Reliance {
    bool keys = false;        ///< The engine, the keys, and what the names of indexes and projections stand for.
    bool values = false;      ///< The types and defaults of its columns.
    bool all_columns = false; ///< That it leaves none out.
    bool merging = false;     ///< All else that decides what a part of the table holds.

    static Reliance on_everything() { return {true, true, true, true}; }
};

/// Refuses a given definition that differs from the server's own.
void require_same_as_server(const TableSnapshot& table, Reliance reliance);
/// Refuses an unconfirmed definition whose keys or indexes do not fit what a sample of these parts records.
void require_fit_with_parts(const TableSnapshot& table, SourceSpan parts);
/// Both, the second on a sample of the selected parts if the keys are relied on.
void require_fitting_definition(const TableSnapshot& table, Reliance reliance);
/// The same for a check, to which a part that does not fit is damaged as long as another one does.
void require_fit_with_some_part(const TableSnapshot& table);

/// Refuses a definition whose keys do not fit the files of `source`. Reads no row.
void require_matching_keys(const TableDefinition& table, const Part& source);
/// Refuses an unconfirmed definition that lacks a column of the part.
void require_no_column_left_out(const TableDefinition& table, const Part& part);
/// Refuses to fold rows by an unconfirmed engine and key that the sources do not show to have been through.
void require_signs_of_folding(const TableSnapshot& table, SourceSpan sources);

} // namespace parts
