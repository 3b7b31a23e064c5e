#include "lib/inspect/too_many_parts.h"

#include "lib/wording/wording.h"

#include <fmt/core.h>

#include <algorithm>

namespace parts {
namespace {

/// Merges that keep up leave far fewer in a partition. Before 23.6, this was the default limit.
constexpr uint64_t abnormal_parts = 300;
/// ClickHouse's manual asks for no more partitions, and for no smaller inserts.
constexpr uint64_t most_partitions = 1000;
constexpr uint64_t least_rows_of_insert = 10'000;

struct PartLimits {
    uint64_t parts_to_delay_insert = 1000;
    uint64_t parts_to_throw_insert = 3000;
    uint64_t max_avg_part_size_for_too_many_parts = 1 << 30;
    uint64_t max_parts_in_total = 100'000;

    explicit PartLimits(const TableDefinition* table) {
        if (table == nullptr)
            return;
        const std::pair<std::string_view, uint64_t*> members[] = {
            {"parts_to_delay_insert", &parts_to_delay_insert},
            {"parts_to_throw_insert", &parts_to_throw_insert},
            {"max_avg_part_size_for_too_many_parts", &max_avg_part_size_for_too_many_parts},
            {"max_parts_in_total", &max_parts_in_total}};
        for (const Setting& setting : table->settings.others)
            for (const auto& [name, member] : members)
                if (setting.name == name)
                    *member = parse_size(setting.value).value_or(*member);
    }

    [[nodiscard]] bool is_near(const PartitionOverview& partition) const {
        const uint64_t parts = partition.totals.parts;
        const uint64_t large = max_avg_part_size_for_too_many_parts;
        if (parts < 2 || (large != 0 && partition.totals.bytes / parts > large))
            return false;
        const bool is_raised = parts_to_throw_insert > PartLimits(nullptr).parts_to_throw_insert;
        return parts >= std::min(parts_to_delay_insert, parts_to_throw_insert / 2) ||
               (parts >= abnormal_parts && !is_raised);
    }
};

std::string tiny_inserts_in(const PartitionOverview& partition) {
    std::vector<uint64_t> rows;
    for (const ListedPart* listed : partition.parts)
        if (const PartName& name = listed->found.place.name; name.min_block == name.max_block)
            rows.push_back(listed->seen.part.rows);
    std::ranges::sort(rows);
    if (rows.size() * 2 < partition.parts.size() || rows[rows.size() / 2] >= least_rows_of_insert)
        return {};
    return fmt::format(" Inserts are tiny: {} are single inserts, typically of {}. Batch them, or set async_insert.",
                       format_count(rows.size()), counted(rows[rows.size() / 2], "row"));
}

std::string differing_projections_in(const PartitionOverview& partition) {
    std::set<std::vector<std::string>> sets;
    for (const ListedPart* listed : partition.parts)
        if (listed->holds_rows())
            sets.insert(listed->seen.part.projection_names());
    if (sets.size() < 2)
        return {};
    return fmt::format(" The parts have {} different sets of projections, and a server merges only equal ones.",
                       sets.size());
}

Concern crowded_partitions(const TableOverview& overview, const std::vector<const PartitionOverview*>& crowded,
                           const PartLimits& limits, const TableRemedies& remedies) {
    const PartitionOverview& worst =
        *std::ranges::max(crowded, {}, [](const auto* each) { return each->totals.parts; });
    const uint64_t parts = worst.totals.parts;
    const std::string_view effect = parts >= limits.parts_to_throw_insert   ? "inserts are rejected from"
                                    : parts >= limits.parts_to_delay_insert ? "inserts are delayed, and will fail at"
                                                                            : "inserts will fail at";
    std::string text = fmt::format("Too many parts: partition {} has {}, and {} {} (parts_to_throw_insert).", worst.id,
                                   format_count(parts), effect, format_count(limits.parts_to_throw_insert));
    if (crowded.size() > 1)
        text += ' ' + counted(crowded.size() - 1, "other partition is", "other partitions are") + " crowded too.";
    const std::string causes = tiny_inserts_in(worst) + differing_projections_in(worst) +
                               (overview.mutations.empty() ? "" : " A pending mutation can hold merges up.");
    text += causes.empty() ? " The parts show no cause: merges may be stopped, or short of free space." : causes;
    std::set<std::string> ids;
    for (const PartitionOverview* partition : crowded)
        ids.insert(partition->id);
    return {"too_many_parts", text, remedies.merge(ids)};
}

Concern too_many_in_total(const std::vector<PartitionOverview>& partitions, uint64_t parts, const PartLimits& limits,
                          const TableRemedies& remedies) {
    const std::string state = fmt::format("{} in {}, and inserts {} {} (max_parts_in_total).", counted(parts, "part"),
                                          counted(partitions.size(), "partition"),
                                          parts >= limits.max_parts_in_total ? "are rejected from" : "will fail at",
                                          format_count(limits.max_parts_in_total));
    if (partitions.size() > most_partitions || partitions.size() * 2 > parts)
        return {"too_many_partitions",
                "Too many partitions: " + state +
                    " No merge joins two partitions. parts-rewrite(1) says how to move to a coarser PARTITION BY."};
    std::set<std::string> ids;
    for (const PartitionOverview& partition : partitions)
        if (partition.totals.parts > 1)
            ids.insert(partition.id);
    return {"too_many_parts", "Too many parts: " + state, remedies.merge(ids)};
}

} // namespace

std::vector<Concern> find_too_many_parts(const TableOverview& overview, const TableRemedies& remedies) {
    const PartLimits limits(overview.table.definition.get());
    const std::vector<PartitionOverview> partitions = overview.active_partitions();
    std::vector<const PartitionOverview*> crowded;
    for (const PartitionOverview& partition : partitions)
        if (limits.is_near(partition))
            crowded.push_back(&partition);
    std::vector<Concern> concerns;
    if (!crowded.empty())
        concerns.push_back(crowded_partitions(overview, crowded, limits, remedies));
    const uint64_t parts = overview.active_totals().parts;
    if (partitions.size() > most_partitions || (parts > 1 && parts * 2 >= limits.max_parts_in_total))
        concerns.push_back(too_many_in_total(partitions, parts, limits, remedies));
    return concerns;
}

} // namespace parts
