#include "lib/table/completeness.h"

#include "lib/table/origin.h"
#include "lib/table/probe.h"
#include "lib/wording/wording.h"

#include <algorithm>

namespace parts {
namespace {

std::optional<Error> unless_partial_is_allowed(const TableSnapshot& table, const Error* why) {
    if (why == nullptr || table.origin->allows_partial)
        return std::nullopt;
    Error refusal = *why;
    refusal.remedy += "; --allow-partial goes on with what can be seen";
    return refusal;
}

} // namespace

std::optional<Error> why_parts_may_be_missing(const TableSnapshot& table) {
    return unless_partial_is_allowed(table, table.is_whole ? table.why_unknown(Fact::all_parts) : nullptr);
}

std::optional<Error> why_rows_may_be_wrong(const TableSnapshot& table) {
    if (std::optional<Error> why = why_parts_may_be_missing(table))
        return why;
    if (const std::optional<Error>& why = table.origin->unseen_column_change)
        return unless_partial_is_allowed(table, &*why);
    // A copy never has the patch parts, and SELECT gives the same rows once it is restored.
    const bool may_be_patched = table.definition && table.definition->settings.enable_block_number_column &&
                                table.definition->settings.enable_block_offset_column && !table.is_snapshot;
    const bool lacks_disks = table.why_unknown(Fact::all_parts) != nullptr;
    return unless_partial_is_allowed(table, may_be_patched && lacks_disks ? table.why_unknown(Fact::pending_changes)
                                                                          : nullptr);
}

std::vector<std::string> parts_beside_table(const TableSnapshot& table) {
    std::vector<std::string> phrases;
    if (const auto detached = std::ranges::count(table.parts, PartState::detached, &FoundPart::state); detached != 0)
        phrases.push_back(counted(detached, "part") + " in detached/");
    if (table.origin->is_whole_server)
        if (const std::vector<std::string> names = frozen_copies(table.data_root); !names.empty())
            phrases.push_back("the FREEZE copies in shadow/ (" + join_first(names) + ')');
    return phrases;
}

std::vector<std::string> frozen_copies(const std::string& data_root) {
    std::vector<std::string> names;
    for (DirectoryEntry& entry :
         probe([&] { return list_directory(data_root + "/shadow"); }, std::vector<DirectoryEntry>()))
        if (entry.is_directory)
            names.push_back(std::move(entry.name));
    return names;
}

} // namespace parts
