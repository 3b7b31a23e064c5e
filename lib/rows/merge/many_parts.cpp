#include "lib/rows/merge/many_parts.h"

#include "formats/base/memory.h"
#include "lib/rows/part_batches.h"
#include "lib/rows/sort/key_columns.h"
#include "lib/rows/sort/row_sorter.h"

namespace parts {
namespace {

constexpr size_t most_open_parts = 128;

/// The rows of more parts than can be open at once, in key order.
class SortedParts final : public RowSource {
public:
    SortedParts(const TableDefinition& table, const Sources& parts, const std::vector<std::string>& names)
        : key_(table.sorting_key, names), sorter_({.key = key_.key(),
                                                   .memory_bytes = memory_budget().working_bytes() / 2,
                                                   .scratch_file = temporary_scratch_file()}) {
        for_each_stored_batch(&table, parts, names,
                              [this](Block block) { sorter_.add(key_.add_to(std::move(block))); });
    }

    std::optional<Block> next() override {
        std::optional<Block> block = sorter_.next();
        return block ? std::optional(key_.remove_from(std::move(*block))) : std::nullopt;
    }

private:
    KeyColumns key_;
    RowSorter sorter_;
};

} // namespace

uint64_t bytes_to_open(const Sources& parts, const std::vector<std::string>& names) {
    uint64_t bytes = 0;
    for (const Part* part : parts)
        for (const ColumnFootprint& column : column_footprints(*part, names))
            bytes += column.reader_bytes;
    return bytes;
}

void for_each_stored_batch(const TableDefinition* table, const Sources& parts, const std::vector<std::string>& names,
                           const std::function<void(Block)>& visit) {
    for (const Part* part : parts) {
        PartBatches batches(*part, table, names, DeletedRows::drop);
        while (std::optional<Block> block = batches.next())
            visit(std::move(*block));
        batches.verify_end();
        part->drop_cache();
    }
}

std::unique_ptr<RowSource> merge_many_parts(const TableDefinition& table, const RowRule& rule, const Sources& parts,
                                            const std::vector<std::string>& names) {
    const bool fit =
        parts.size() <= most_open_parts && bytes_to_open(parts, names) <= memory_budget().working_bytes() / 2;
    if (fit || parts.size() == 1)
        return merge_parts(table, rule, parts, names);
    std::vector<std::string> read = names;
    if (tells_sources_apart(rule, parts))
        read.emplace_back(merged_source_column);
    return apply_rule(table, rule, names, std::make_unique<SortedParts>(table, parts, read), read);
}

} // namespace parts
