#include "lib/table/in_place.h"

#include "formats/storage/file_system.h"
#include "lib/wording/wording.h"

#include <sys/statvfs.h>

#include <algorithm>
#include <fmt/core.h>

namespace parts {
namespace {

Error not_in_place(const std::string& cause, const std::string& first_remedy = {}) {
    return Error::refused(cause, first_remedy + "write to --output DIR and attach the result");
}

void require_stopped_server_owns(const TableSnapshot& table) {
    if (const EngineDefinition& engine = table.require_definition().engine; engine.replicated)
        throw not_in_place("--in-place cannot work on a " + engine.name + " table, whose parts Keeper lists");
    if (table.is_snapshot || table.is_detached)
        throw not_in_place("--in-place needs a table's own directory, not a backup or detached/").in(table.directory);
    if (table.is_dropped)
        throw not_in_place("--in-place cannot work on a dropped table", "run UNDROP TABLE first, or ")
            .in(table.directory);
    if (table.server_is_running())
        throw not_in_place("a server is running on this data directory", "stop it, or ").in(table.data_root);
    for (const Fact fact : {Fact::all_parts, Fact::pending_changes, Fact::server_state})
        table.require(fact);
    for (const FoundPart& part : table.parts)
        if (part.selected && part.state != PartState::active)
            throw not_in_place("--in-place needs active parts, and this one is not").in(part.place.directory);
}

uint64_t room_in(const TableHome& home) {
    struct statvfs space{};
    if (statvfs(home.directory.c_str(), &space) != 0)
        throw read_failure(home.directory);
    const uint64_t available = uint64_t{space.f_bavail} * space.f_frsize;
    return available - std::min(available, home.reserved_bytes);
}

} // namespace

std::string in_place_directory(const TableSnapshot& table, std::span<const Part* const> sources, uint64_t bytes) {
    require_stopped_server_owns(table);
    if (sources.empty())
        return table.directory;
    for (const Part* source : sources)
        if (source->storage.traits().is_encrypted)
            throw not_in_place("--in-place cannot write to an encrypted disk").in(source->directory);
    std::optional<Error> full;
    // As a server does, it prefers the latest volume, so that a merge does not undo a move.
    for (auto home = table.homes.rbegin(); home != table.homes.rend(); ++home) {
        const auto lies_here = [&](const Part* source) { return is_within(source->directory, home->directory); };
        if (!home->storage.is_local() || std::ranges::none_of(sources, lies_here))
            continue;
        const uint64_t room = room_in(*home);
        if (room >= bytes)
            return home->directory;
        full =
            Error::output(fmt::format("the part may need {}, and no disk of its sources has that much: {} is left here",
                                      format_bytes(bytes), format_bytes(room)),
                          "free some space, or write to --output DIR")
                .in(home->directory);
    }
    throw full.value_or(not_in_place("--in-place cannot write to object storage").in(sources.front()->directory));
}

} // namespace parts
