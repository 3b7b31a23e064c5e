#include "lib/table/completeness.h"

#include "formats/base/try_or.h"
#include "lib/table/coverage.h"
#include "lib/table/origin.h"
#include "lib/wording/wording.h"

#include <algorithm>

namespace parts {
namespace {

std::optional<Error> why_rows_may_be_doubled(const TableSnapshot& table) {
    std::vector<PartName> names;
    for (const PartPlace& place :
         table.is_whole && !table.is_detached ? table.selected_places() : std::vector<PartPlace>())
        names.push_back(place.name);
    const std::vector<Intersection> pairs = find_intersections(names, 1);
    if (pairs.empty())
        return std::nullopt;
    return Error::refused("the parts " + names[pairs.front().first].to_string() + " and " +
                              names[pairs.front().second].to_string() + " intersect, so rows may be there twice",
                          "parts check says which to keep")
        .in(table.directory);
}

} // namespace

std::optional<Error> why_parts_may_be_missing(const TableSnapshot& table) {
    const Error* why = table.why_unknown(Fact::all_parts);
    return table.is_whole && why != nullptr ? std::optional(*why) : std::nullopt;
}

std::optional<Error> why_rows_may_be_wrong(const TableSnapshot& table) {
    for (const std::optional<Error>& why :
         {why_parts_may_be_missing(table), table.origin->unseen_column_change, why_rows_may_be_doubled(table)})
        if (why)
            return why;
    // A copy never has the patch parts, and SELECT gives the same rows once it is restored.
    const bool may_be_patched = table.definition && table.definition->settings.enable_block_number_column &&
                                table.definition->settings.enable_block_offset_column && !table.is_snapshot;
    const Error* why = table.why_unknown(Fact::pending_changes);
    const bool lacks_disks = table.why_unknown(Fact::all_parts) != nullptr;
    return may_be_patched && lacks_disks && why != nullptr ? std::optional(*why) : std::nullopt;
}

std::optional<Error> unless_partial_is_allowed(const TableSnapshot& table, std::optional<Error> why) {
    if (!why || table.origin->allows_partial)
        return std::nullopt;
    why->remedy += std::string(why->remedy.empty() ? "" : "; ") + "--allow-partial goes on with what can be seen";
    return why;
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
         try_or([&] { return list_directory(data_root + "/shadow"); }, std::vector<DirectoryEntry>()))
        if (entry.is_directory)
            names.push_back(std::move(entry.name));
    return names;
}

} // namespace parts
