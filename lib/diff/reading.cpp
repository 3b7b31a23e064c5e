#include "lib/diff/reading.h"

#include "formats/base/memory.h"
#include "lib/rows/merge/merged_rows.h"
#include "lib/rows/part_batches.h"
#include "lib/rows/sort/key_columns.h"
#include "lib/rows/sort/row_sorter.h"
#include "lib/scan/bound_scan.h"

#include <fmt/core.h>
#include <unistd.h>

#include <filesystem>

namespace parts {
namespace {

constexpr size_t most_open_parts = 128;

std::vector<std::string> compared_names(const Terms& terms) {
    std::vector<std::string> names;
    for (const ComparedColumn& column : terms.columns)
        names.push_back(column.name);
    return names;
}

uint64_t bytes_to_open(const Sources& parts, const std::vector<std::string>& names) {
    uint64_t bytes = 0;
    for (const Part* part : parts)
        for (const ColumnFootprint& column : column_footprints(*part, names))
            bytes += column.reader_bytes;
    return bytes;
}

void for_each_stored_batch(const TableSnapshot& table, const Sources& parts, const std::vector<std::string>& names,
                           const std::function<void(Block)>& visit) {
    for (const Part* part : parts) {
        PartBatches batches(*part, table.definition.get(), names, DeletedRows::drop);
        while (std::optional<Block> block = batches.next())
            visit(std::move(*block));
        batches.verify_end();
        part->drop_cache();
    }
}

/// The rows of more parts than can be open at once, in key order.
class SortedParts final : public RowSource {
public:
    SortedParts(const Reading& reading, const std::vector<std::string>& names)
        : key_(reading.table.definition->sorting_key, names),
          sorter_({.key = key_.key(),
                   .memory_bytes = memory_budget().working_bytes() / 2,
                   .scratch_file = scratch_file()}) {
        for_each_stored_batch(reading.table, reading.parts, names,
                              [this](Block block) { sorter_.add(key_.add_to(std::move(block))); });
    }

    std::optional<Block> next() override {
        std::optional<Block> block = sorter_.next();
        return block ? std::optional(key_.remove_from(std::move(*block))) : std::nullopt;
    }

private:
    [[nodiscard]] std::string scratch_file() const {
        return std::filesystem::temp_directory_path() /
               fmt::format("parts-diff-{}-{:x}", getpid(), reinterpret_cast<uintptr_t>(this));
    }

    KeyColumns key_;
    RowSorter sorter_;
};

} // namespace

uint64_t Reading::bytes(const Terms& terms) const {
    const uint64_t working = memory_budget().working_bytes();
    const uint64_t readers =
        bytes_to_open(parts, merged ? stored_column_names(*table.definition) : compared_names(terms));
    return std::min(working, readers + (merged ? working / 4 : 4 * BatchLimits().bytes));
}

Digest Reading::digest(const Terms& terms) const {
    Digest digest(terms.columns.size());
    const auto add = [&](const Block& block) { digest.add(block, terms.columns, table.context); };
    if (!merged) {
        for_each_stored_batch(table, parts, compared_names(terms), add);
        return digest;
    }
    // What the rule leaves of one column can depend on all the others.
    const TableDefinition& definition = *table.definition;
    const std::vector<std::string> names = stored_column_names(definition);
    const RowRule rule{.engine = definition.engine.kind};
    const bool fit =
        parts.size() <= most_open_parts && bytes_to_open(parts, names) <= memory_budget().working_bytes() / 2;
    std::unique_ptr<RowSource> rows =
        fit || parts.size() == 1 ? merge_parts(definition, rule, parts, names)
                                 : apply_rule(definition, rule, names, std::make_unique<SortedParts>(*this, names));
    // A summed map keeps an entry that has wrapped round to zero until its next merge, which a replica may have had.
    if (rule.engine == Engine::summing)
        rows = apply_rule(definition, rule, names, std::move(rows));
    while (const std::optional<Block> block = rows->next())
        add(*block);
    return digest;
}

} // namespace parts
