#include "formats/base/workers.h"
#include "formats/column/dynamic_structures.h"
#include "lib/build/install/staging.h"
#include "lib/build/layout.h"
#include "lib/build/strategy.h"

namespace parts {
namespace {

/// A reader of a compact part holds a granule of each column, so scratch parts have small ones.
constexpr GranuleLimits scratch_granules{.rows = 2048, .bytes = 1 << 20};
/// Groups that hold no more than this have too few windows to keep threads busy, and run side by side instead.
constexpr uint64_t small_group_bytes = 16 << 20;

struct ScratchPart {
    explicit ScratchPart(const std::string& path) : directory(path) {}
    ScratchDirectory directory;
    Part part;
};

std::unique_ptr<ScratchPart> merge_group(RowMerge merge, std::vector<OutputColumn> columns, const std::string& path) {
    auto result = std::make_unique<ScratchPart>(path);
    PartFiles files(path, scratch_layout(bulk_of(merge.sources, 0).bytes));
    for (OutputColumn& column : columns) {
        column.codec = {};
        column.blocks = {};
    }
    merge.granules = scratch_granules;
    merge.may_copy = false;
    merge.scratch = path;
    PartWriter writer(files, std::move(columns));
    result->part = merge_rows(merge, writer);
    for (const Part* source : merge.sources)
        source->drop_cache();
    return result;
}

} // namespace

Part merge_in_levels(RowMerge merge, const Strategy& strategy, bool rule_is_associative, PartFiles& files,
                     std::vector<OutputColumn> columns) {
    const ScratchDirectory scratch(files.directory() + ".scratch");
    DynamicStructures structures;
    collect_source_structures(merge.sources, columns, structures);
    merge.structures = &structures;
    merge.vertical = strategy.vertical;
    merge.scratch = scratch.path();

    // Each entry owns the source at the same place, where that is a scratch part.
    std::vector<std::unique_ptr<ScratchPart>> owned(merge.sources.size());
    for (size_t level = 0;; ++level) {
        const MergeFootprint footprint = estimate_footprint(merge, columns);
        const std::vector<size_t> ends =
            group_sources(merge.vertical ? footprint.vertical_source_bytes : footprint.horizontal_source_bytes,
                          strategy.source_budget);
        if (ends.size() == 1)
            break;
        Sources results(ends.size());
        std::vector<std::unique_ptr<ScratchPart>> next_owned(ends.size());
        const auto merge_one = [&](size_t group) {
            const size_t begin = group == 0 ? 0 : ends[group - 1];
            const auto members = std::span(merge.sources).subspan(begin, ends[group] - begin);
            if (members.size() == 1) {
                results[group] = members[0];
                next_owned[group] = std::move(owned[begin]);
                return;
            }
            const RowMerge pass{.table = merge.table,
                                .sources = {members.begin(), members.end()},
                                .rule = rule_is_associative ? merge.rule : RowRule{},
                                .vertical = merge.vertical,
                                .structures = &structures,
                                .advance = [&](uint64_t) { merge.advance(0); }};
            next_owned[group] =
                merge_group(pass, columns, scratch.path() + "/" + std::to_string(level) + "_" + std::to_string(group));
            results[group] = &next_owned[group]->part;
        };
        if (bulk_of(merge.sources, 0).bytes / ends.size() <= small_group_bytes)
            parallel_for(ends.size(), merge_one);
        else
            for (size_t group = 0; group < ends.size(); ++group)
                merge_one(group);
        merge.sources = std::move(results);
        owned = std::move(next_owned);
    }
    PartWriter writer(files, std::move(columns));
    Part result = merge_rows(merge, writer);
    for (const Part* source : merge.sources)
        source->drop_cache();
    return result;
}

} // namespace parts
