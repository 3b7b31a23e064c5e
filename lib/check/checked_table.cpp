#include "lib/check/checked_table.h"

#include "formats/base/quoting.h"
#include "formats/base/try_or.h"

#include <algorithm>
#include <filesystem>

#include "lib/install/live_table.h"

namespace parts {

bool CheckedTable::is_live() const {
    return !found.is_snapshot && !found.is_detached && found.projection.empty() &&
           found.why_unknown(Fact::all_parts) == nullptr && !live_directory(found).empty();
}

bool CheckedTable::is_subject(size_t part) const {
    const FoundPart& one = found.parts[part];
    return one.selected || (found.is_whole && (found.is_detached || one.state == PartState::active));
}

bool CheckedTable::is_healthy(size_t part) const {
    const std::optional<PartVerdict>& verdict = verdicts[part];
    return verdict && !verdict->is_broken && verdict->content && !verdict->is_partly_unreadable();
}

std::vector<size_t> CheckedTable::in_state(PartState state) const {
    std::vector<size_t> positions;
    for (size_t i = 0; i < found.parts.size(); ++i)
        if (found.parts[i].state == state && !is_gone[i])
            positions.push_back(i);
    return positions;
}

std::vector<PartName> CheckedTable::names_of(const std::vector<size_t>& positions) const {
    std::vector<PartName> names;
    names.reserve(positions.size());
    for (const size_t i : positions)
        names.push_back(found.parts[i].place.name);
    return names;
}

std::vector<std::string> CheckedTable::entries_of(const std::vector<size_t>& positions) const {
    std::vector<std::string> entries;
    entries.reserve(positions.size());
    for (const size_t i : positions)
        entries.push_back(found.parts[i].entry);
    return entries;
}

uint64_t CheckedTable::rows_in(const std::vector<size_t>& positions) const {
    uint64_t rows = 0;
    for (const size_t i : positions)
        rows += verdicts[i] ? verdicts[i]->rows.value_or(0) : 0;
    return rows;
}

uint64_t space_held(const PartPlace& place) {
    return try_or([&] { return place.storage.directory_size(place.directory); }, uint64_t{0});
}

std::string first_damage_text(const PartVerdict& verdict) {
    const auto found = std::ranges::find(verdict.findings, Severity::damage, &Finding::severity);
    return found->file.empty() ? found->cause : found->file + ": " + found->cause;
}

std::vector<std::string> rewriting_command(const CheckedTable& table, const FoundPart& part, bool needs_sorting) {
    if (!needs_sorting)
        return {"salvage", part.place.directory};
    return {"rewrite",   part.place.directory,
            "--to",      table.found.definition_file.path,
            "--setting", "insert_allow_materialized_columns=1"};
}

std::string suggested_output(const std::string& area, const std::string& name) {
    return std::filesystem::absolute(area).string() + '/' + escape_for_file_name(name);
}

} // namespace parts
