#include "lib/merge/merge_runs.h"

namespace parts {

std::vector<Sources> cut_into_runs(const Sources& partition, const TableChanges& changes, const MergeOptions& options) {
    const uint64_t limit = options.max_part_size.value_or(UINT64_MAX);
    std::vector<Sources> runs;
    const ParsedMutation* waits_for = nullptr;
    uint64_t room = 0;
    for (const Part* part : partition) {
        const uint64_t bytes = part->bytes_on_disk();
        const ParsedMutation* next = changes.left_pending(part->name, options.change_scope());
        if (bytes > limit) {
            room = 0;
            continue;
        }
        if (room == 0 || bytes > room || next != waits_for) {
            runs.emplace_back();
            room = limit;
            waits_for = next;
        }
        runs.back().push_back(part);
        room -= bytes;
    }
    return runs;
}

} // namespace parts
