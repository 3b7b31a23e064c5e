#pragma once

#include "lib/build/layout.h"
#include "lib/build/part_sink.h"
#include "lib/index/derived_writer.h"

namespace parts {

/// Every decision about a new part. What it points at outlives the part's builder.
struct PartRecipe {
    const TableDefinition& table;
    PartName name;
    Sources like; ///< Parts whose server must be able to read the result.
    /// The parts that its rows come from. They suggest the streams of Variant, Dynamic and JSON columns.
    Sources origins;
    PartLayout layout;
    std::vector<OutputColumn> columns;
    GranuleLimits granules;

    /// False for a part that only this run reads back: it has columns and a primary index, and nothing below.
    bool is_complete = true;
    std::vector<WriterFactory> indexes;                   ///< Skip indexes and statistics.
    std::vector<const ProjectionDefinition*> projections; ///< To build from the rows.
    CodecChain projection_codec;
    /// The content of partition.dat. Without it, the first row gives the value, which must be that of the name.
    std::optional<std::string> partition;
    /// The part has exactly the rows of `origins`, so that their min-max files can stand in for the rows.
    bool keeps_all_rows = false;
    /// The content of ttl.txt. Without it, the ranges are measured.
    std::optional<TtlInfo> ttl;
    std::optional<int64_t> ttl_applied_at;

    Advance advance = [](uint64_t) {};
    /// Hears, from any thread, of a file that the rows turned out not to allow.
    std::function<void(const std::string&)> notify = [](const std::string&) {};
};

/// The recipe of a part with the columns `names`, the table's indexes and no projections, in the forms that `like`
/// has. `bulk` is the size to expect. Adds to `notices` what is left out.
PartRecipe plan_part(const TableDefinition& table, PartName name, const Sources& like,
                     const std::vector<std::string>& names, const PartBulk& bulk, const CodecChain& codec,
                     std::vector<std::string>& notices, bool keeps_all_rows = false);
/// Adds every projection of the table that can be built, and names the others in `notices`.
void plan_all_projections(PartRecipe& recipe, std::vector<std::string>& notices);

/// A sink for each kind of file that follows from the rows. Both arguments outlive them.
Sinks make_sinks(const PartRecipe& recipe, PartFiles& files);

std::vector<std::string> names_of(const std::vector<OutputColumn>& columns);

} // namespace parts
