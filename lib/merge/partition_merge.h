#pragma once

#include "lib/build/projection_writer.h"
#include "lib/build/ttl_ranges.h"
#include "lib/index/derived_writer.h"
#include "lib/merge/projection_plan.h"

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
    [[nodiscard]] uint64_t shared_bytes() const { return shared_bytes_; }
    [[nodiscard]] uint64_t thread_bytes() const { return thread_bytes_; }

    /// Writes the whole part into the empty `directory`, and completes `summary`.
    void write(const std::string& directory, MergedPart& summary) const;

private:
    [[nodiscard]] RowMerge row_merge(Advance advance) const;
    [[nodiscard]] ProjectionWriter projection_writer(Advance advance) const;
    [[nodiscard]] std::optional<std::string> stored_partition() const;
    [[nodiscard]] uint64_t values_to_merge() const;
    Part write_parent(PartFiles& files, const Advance& advance) const;
    void note_what_is_left_out();
    void estimate_memory();

    const TableDefinition& table_;
    Sources sources_;
    const MergeOptions& options_;
    PartName name_;
    SourceTtl ttl_;
    RowRule rule_;
    bool has_deleted_rows_ = false;
    bool reducing_ = false;
    CodecChain inherited_codec_; ///< The default codec without RECOMPRESS, which projections never get.
    bool may_copy_ = false;
    PartLayout layout_;
    std::vector<OutputColumn> columns_;
    Strategy strategy_;
    std::vector<WriterFactory> indexes_;
    std::vector<ProjectionPlan> projections_;
    std::vector<std::string> notices_;
    uint64_t shared_bytes_ = 0;
    uint64_t thread_bytes_ = 0;
};

} // namespace parts
