#pragma once

#include "lib/build/projection_writer.h"
#include "lib/build/ttl_ranges.h"
#include "lib/index/derived_writer.h"
#include "lib/merge/merge_progress.h"
#include "lib/merge/projection_plan.h"
#include "lib/scan/zone_uses.h"

namespace parts {

/// The merge of one partition. Constructing it makes every decision from metadata, and refuses what it must.
class PartitionMerge {
public:
    /// The arguments, and the parts in `sources`, outlive this object.
    PartitionMerge(const FoundTable& found, const TableDefinition& table, Sources sources, const MergeOptions& options);

    /// False for a lone part that a merge would only rewrite.
    [[nodiscard]] bool changes_anything() const;
    [[nodiscard]] MergedPart summary() const;
    [[nodiscard]] const std::vector<std::string>& notices() const { return notices_; }
    [[nodiscard]] ZoneUses zone_uses() const;
    /// Whether the TTL takes every row, which is known without counting.
    [[nodiscard]] bool expires_all() const { return rule_.expire_all; }
    /// Reads the columns that decide which rows stay.
    [[nodiscard]] ResultSize count_rows() const { return count_result(table_, sources_, rule_); }
    /// What it expects to need on one thread.
    [[nodiscard]] uint64_t memory_bytes() const;

    /// Writes the whole part into the empty `directory`, and completes `summary`.
    void write(const std::string& directory, MergedPart& summary, const OnProgress& on_progress) const;

private:
    [[nodiscard]] RowMerge row_merge(Advance advance) const;
    [[nodiscard]] ProjectionWriter projection_writer(Advance advance) const;
    [[nodiscard]] MergeProgress::Work work() const;
    [[nodiscard]] uint64_t parent_memory_bytes() const;
    [[nodiscard]] RowRule choose_rule() const;
    PartRecipe plan_result();
    void note_what_is_left_out();

    const TableDefinition& table_;
    Sources sources_;
    const MergeOptions& options_;
    PartName name_;
    SourceTtl ttl_;
    std::vector<std::string> names_;
    std::vector<std::string> notices_;
    RowRule rule_;
    bool has_deleted_rows_;
    bool reducing_; ///< The result may lack some of the sources' rows, or have other values in them.
    PartRecipe recipe_;
    Strategy strategy_;
    std::vector<ProjectionPlan> projections_;
    std::vector<std::string> old_codec_columns_; ///< Of a lone source, for which they may be the only work.
};

} // namespace parts
