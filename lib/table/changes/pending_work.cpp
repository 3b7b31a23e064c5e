#include "lib/table/changes/pending_work.h"

namespace parts {
namespace {

bool is_active_data(const TableSnapshot& table, const FoundPart& part) {
    return part.state == PartState::active && part.has_name && !part.place.name.is_patch() &&
           (table.is_whole || part.selected);
}

} // namespace

std::vector<PendingWork> pending_mutations(const TableSnapshot& table, const TableChanges& changes) {
    // Whatever is pending on a part, so is every later mutation.
    std::span<const ParsedMutation> longest;
    std::map<int64_t, uint64_t> first_pending;
    for (const FoundPart& part : table.parts) {
        const auto pending = changes.mutations_on(part.place.name);
        if (!is_active_data(table, part) || pending.empty())
            continue;
        ++first_pending[pending.front().number];
        longest = pending.size() > longest.size() ? pending : longest;
    }
    std::vector<PendingWork> work;
    uint64_t waiting = 0;
    for (const ParsedMutation& mutation : longest) {
        waiting += first_pending[mutation.number];
        const bool is_lost = mutation.text.empty() && mutation.obstacle;
        work.push_back({mutation.number, mutation.id(), is_lost ? mutation.obstacle->cause : mutation.text, waiting});
    }
    return work;
}

std::vector<PendingWork> patch_parts(const TableSnapshot& table, const TableChanges& changes) {
    std::map<std::string, uint64_t> waiting;
    for (const FoundPart& part : table.parts)
        if (is_active_data(table, part))
            for (const std::string& patch : changes.patches_on(part.place.name))
                ++waiting[patch];
    std::vector<PendingWork> work;
    for (const FoundPart& part : table.parts)
        if (part.state == PartState::active && part.place.name.is_patch())
            work.push_back({part.place.name.data_version(), part.entry, {}, waiting[part.entry]});
    return work;
}

} // namespace parts
