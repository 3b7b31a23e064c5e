#pragma once

#include "lib/install/write_options.h"
#include "lib/merge/algorithm/strategy.h"
#include "lib/merge/result_size.h"

namespace parts {

struct MergeOptions : WriteOptions {
    Algorithm algorithm = Algorithm::automatic;
    std::vector<std::string> partitions; ///< Empty for all.
    std::optional<int64_t> apply_ttl_at;
    bool cleanup = false;
    bool deduplicate = false;
    std::vector<std::string> deduplicate_by; ///< Empty for all columns.
    std::optional<uint64_t> max_part_size;
    bool counts_rows = false; ///< Read the sources first, to say which rows would go.
    bool trusts_key = false;  ///< Sources that repeat a key are no sign of a wrong definition.
};

enum class ProjectionAction : uint8_t { merged, rebuilt, dropped };

struct MergedProjection {
    std::string name;
    ProjectionAction action = ProjectionAction::merged;
};

/// One part that was written, or in a dry run would be.
struct MergedPart {
    PartName name;
    std::string path;
    std::vector<std::string> sources;
    bool vertical = false;
    std::string reason; ///< For the algorithm.
    bool compact = false;
    uint64_t source_rows = 0;
    uint64_t source_bytes = 0;       ///< On disk.
    uint64_t source_plain_bytes = 0; ///< Uncompressed.
    std::vector<MergedProjection> projections;
    std::optional<ResultSize> expected; ///< Where the rows were counted first.
    // Unknown in a dry run.
    std::optional<uint64_t> rows, bytes_on_disk;
    double seconds = 0;
    std::vector<std::string> notices; ///< Those that arose while it was written.
};

struct MergeResult {
    std::vector<MergedPart> parts;
    std::vector<std::string> skipped_partitions; ///< In place, those that need no work.
    std::vector<std::string> notices;
    std::map<std::string, uint64_t> space_needed; ///< By directory.

    [[nodiscard]] uint64_t source_plain_bytes() const;
    /// What would go, of the parts whose rows were counted.
    [[nodiscard]] ResultSize expected_removal() const;
};

/// Merges the selected parts into one part for each run of merge_runs.h, which is most often a partition. Whatever can
/// be refused is refused before a byte is written, and no part appears until all are whole. In place, on a disk that is
/// too full for all of the work, the parts that leave no row are replaced before the output Error is thrown.
MergeResult merge_table(const TableSnapshot& found, const MergeOptions& options);

} // namespace parts
