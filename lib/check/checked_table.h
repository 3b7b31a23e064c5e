#pragma once

#include "lib/check/triage.h"

#include <map>

// The conclusions that need all of a table's parts.

namespace parts {

struct CheckedTable {
    const TableSnapshot& found;
    const TableDefinition* definition; ///< Of the parts to check; null if unknown.
    const CheckOptions& options;
    /// For each of `found.parts`; nothing for one that was not looked at.
    std::vector<std::optional<PartVerdict>> verdicts;

    [[nodiscard]] bool is_broken(size_t part) const { return verdicts[part] && verdicts[part]->is_broken; }
    /// The positions of the parts in this state, in name order.
    [[nodiscard]] std::vector<size_t> in_state(PartState state) const;
    [[nodiscard]] std::vector<PartName> names_of(const std::vector<size_t>& positions) const;
    [[nodiscard]] std::vector<std::string> entries_of(const std::vector<size_t>& positions) const;

    /// `parts COMMAND PATH`, with --schema if the user gave it.
    [[nodiscard]] std::string parts_command(std::string_view command, const std::string& path) const;
    /// A command that moves a part to detached/. Nothing where the table is not a server's own copy.
    [[nodiscard]] std::vector<std::string> detach_commands(size_t part, std::string_view reason) const;
};

/// For each broken part, by position: whether other parts on disk hold its rows, and what to do.
std::map<size_t, Finding> judge_broken_parts(const CheckedTable& table);
void find_intersecting_parts(const CheckedTable& table, std::vector<Finding>& findings);
/// The files beside the parts that a server must read to load the table.
void check_table_files(const CheckedTable& table, std::vector<Finding>& findings);
/// Covered, temporary and detached parts, and projections that are not yet backfilled.
void add_table_notes(const CheckedTable& table, std::vector<Finding>& findings);

} // namespace parts
