#include "lib/merge/algorithm/passes.h"

#include "formats/base/workers.h"
#include "lib/build/directories.h"
#include "lib/merge/algorithm/horizontal.h"
#include "lib/merge/algorithm/vertical.h"

#include <numeric>

namespace parts {
namespace {

/// A reader of a compact part holds a granule of each column, so scratch parts have small ones.
constexpr GranuleLimits scratch_granules{.rows = 2048, .bytes = 1 << 20};

struct ScratchPart {
    explicit ScratchPart(const std::string& path) : directory(path) {}
    ScratchDirectory directory;
    Part part;
};

void write_and_release(const RowMerge& merge, PartBuilder& builder) {
    builder.write_columns(
        [&](const PartOutput& output) { (merge.vertical ? merge_vertically : merge_horizontally)(merge, output); });
    for (const Part* source : merge.sources)
        source->drop_cache();
}

std::unique_ptr<ScratchPart> merge_group(const RowMerge& merge, bool notes_sources, PartBuilder& result,
                                         const std::string& path) {
    auto scratch = std::make_unique<ScratchPart>(path);
    PartRecipe recipe{.table = merge.table,
                      .layout = scratch_layout(bulk_of(merge.sources, 0).bytes),
                      .columns = result.recipe().columns,
                      .granules = scratch_granules,
                      .is_complete = false};
    if (notes_sources)
        recipe.columns.push_back(
            output_columns(merge.table, {std::string(merged_source_column)}, recipe.layout).front());
    for (OutputColumn& column : recipe.columns) {
        column.codec = {};
        column.blocks = {};
        column.path_groups = recipe.layout.marks.is_compact() ? 1 : column.path_groups;
    }
    PartBuilder builder(std::move(recipe), path, &result.structures());
    write_and_release(merge, builder);
    scratch->part = builder.finish();
    return scratch;
}

} // namespace

void merge_in_passes(RowMerge merge, const Strategy& strategy, PartBuilder& builder) {
    merge.vertical = strategy.vertical;
    std::optional<ScratchDirectory> scratch;
    // Each entry owns the source at the same place, where that is a scratch part.
    std::vector<std::unique_ptr<ScratchPart>> owned(merge.sources.size());
    for (size_t round = 0; merge.sources.size() > 2; ++round) {
        const StagePlan stages = plan_stages(merge, builder.recipe().columns, inputs_of(builder.sinks()));
        const std::vector<size_t> ends = group_sources(stages.source_bytes, strategy.source_budget);
        if (ends.size() == 1)
            break;
        if (!scratch)
            scratch.emplace(builder.files().directory() + ".scratch");
        const auto begin_of = [&](size_t group) { return group == 0 ? 0 : ends[group - 1]; };
        std::vector<uint64_t> bytes;
        for (size_t group = 0; group < ends.size(); ++group)
            bytes.push_back(std::reduce(stages.source_bytes.data() + begin_of(group),
                                        stages.source_bytes.data() + ends[group],
                                        stages.writer_bytes + stages.window_bytes));
        Sources results(ends.size());
        std::vector<std::unique_ptr<ScratchPart>> next_owned(ends.size());
        parallel_within_budget(bytes, [&](size_t group) {
            const auto members = std::span(merge.sources).first(ends[group]).subspan(begin_of(group));
            if (members.size() == 1) {
                results[group] = members[0];
                next_owned[group] = std::move(owned[begin_of(group)]);
                return;
            }
            const RowMerge pass{.table = merge.table,
                                .sources = {members.begin(), members.end()},
                                .vertical = merge.vertical,
                                .advance = [&](uint64_t) { merge.advance(0); }};
            next_owned[group] =
                merge_group(pass, tells_sources_apart(merge.rule, pass.sources), builder,
                            scratch->path() + "/" + std::to_string(round) + "_" + std::to_string(group));
            results[group] = &next_owned[group]->part;
        });
        merge.sources = std::move(results);
        owned = std::move(next_owned);
    }
    write_and_release(merge, builder);
}

} // namespace parts
