#include "lib/merge/merge_table.h"

#include "formats/base/workers.h"
#include "lib/build/install/staging.h"
#include "lib/build/layout.h"
#include "lib/merge/merge_selection.h"
#include "lib/merge/partition_merge.h"

#include <algorithm>

namespace parts {
namespace {

void add_distinct(std::vector<std::string>& notices, const std::vector<std::string>& more) {
    for (const std::string& notice : more)
        if (std::ranges::find(notices, notice) == notices.end())
            notices.push_back(notice);
}

} // namespace

MergeResult merge_table(const TableSnapshot& found, const MergeOptions& options) {
    const TableDefinition& table = found.require_definition();
    require_mergeable_engine(table, options);
    const std::string output = output_directory(found, table, options);
    const std::vector<Part> parts = found.load(select_sources(found, options.partitions));

    MergeResult result;
    if (!found.is_whole && found.data_root.empty() && found.mutations.empty() &&
        !path_exists(found.directory + "/format_version.txt"))
        result.notices.emplace_back("these parts lie outside their table's directory, so pending mutations and patch "
                                    "parts could not be looked for");
    std::vector<std::unique_ptr<PartitionMerge>> merges;
    for (const Sources& sources : by_partition(parts)) {
        const std::string& partition = sources.front()->name.partition;
        require_matching_keys(table, **std::ranges::max_element(sources, {}, &Part::rows));
        auto merge = std::make_unique<PartitionMerge>(found, table, sources, options);
        if (options.output.empty() && !merge->changes_anything()) {
            result.skipped_partitions.push_back(partition);
            continue;
        }
        require_current(found, sources);
        add_distinct(result.notices, merge->notices());
        result.parts.push_back(merge->summary());
        result.parts.back().path = output + "/" + result.parts.back().name.to_string();
        merges.push_back(std::move(merge));
    }
    if (options.dry_run || merges.empty())
        return result;

    Staging staging(output, options.sync);
    std::vector<std::string> directories;
    std::vector<uint64_t> bytes;
    for (size_t i = 0; i < merges.size(); ++i) {
        directories.push_back(staging.new_part(result.parts[i].name.to_string()));
        bytes.push_back(merges[i]->memory_bytes());
    }
    parallel_within_budget(bytes, [&](size_t i) { merges[i]->write(directories[i], result.parts[i]); });
    for (const MergedPart& part : result.parts)
        add_distinct(result.notices, part.notices);
    // A server may have started meanwhile.
    output_directory(found, table, options);
    staging.publish(options.output.empty());
    return result;
}

} // namespace parts
