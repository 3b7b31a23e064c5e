#include "lib/check/row_comparison.h"

#include "formats/base/memory.h"
#include "lib/rows/part_batches.h"
#include "lib/rows/row_hashes.h"

#include <algorithm>

namespace parts {
namespace {

std::vector<std::string> compared_column_names(const TableDefinition* table, const Part& part) {
    std::vector<std::string> names;
    if (table != nullptr)
        for (const ColumnDefinition& column : table->columns)
            names.push_back(column.name);
    else
        for (const NameAndType& column : *part.columns)
            if (!hidden_column_type(column.name))
                names.push_back(column.name);
    return names;
}

template <class Visit>
void visit_row_hashes(const std::vector<Part>& parts, const TableDefinition* table,
                      const std::vector<std::string>& names, Visit visit) {
    for (const Part& part : parts) {
        PartBatches batches(part, table, names, DeletedRows::drop);
        while (const std::optional<Block> block = batches.next()) {
            Buffer<uint64_t> hashes = hash_rows({}, block->rows);
            for (const std::string& name : names)
                extend_hashes(hashes, hash_values(*block->find(name)));
            std::ranges::for_each(hashes, visit);
        }
        batches.verify_end();
    }
}

} // namespace

uint64_t count_rows_missing(const TableSnapshot& table, std::span<const PartPlace> parts,
                            std::span<const PartPlace> others) {
    const std::vector<Part> ours = table.load(parts);
    const std::vector<Part> theirs = table.load(others);
    if (ours.empty())
        return 0;
    const TableDefinition* definition = table.definition.get();
    const std::vector<std::string> names = compared_column_names(definition, ours.front());
    uint64_t rows = 0;
    for (const Part& part : ours)
        rows += part.rows;
    // A hash and a count for each row, in a vector that may have doubled.
    constexpr uint64_t bytes_per_row = 4 * sizeof(uint64_t);
    const uint64_t passes = rows * bytes_per_row / memory_budget().most_bytes() + 1;
    uint64_t missing = 0;
    for (uint64_t pass = 0; pass < passes; ++pass) {
        std::vector<uint64_t> wanted;
        visit_row_hashes(ours, definition, names, [&](uint64_t hash) {
            if (hash % passes == pass)
                wanted.push_back(hash);
        });
        std::ranges::sort(wanted);
        missing += wanted.size();
        std::vector<uint64_t> matched(wanted.size()); // For the first of equal hashes, how many have been found.
        visit_row_hashes(theirs, definition, names, [&](uint64_t hash) {
            const size_t first = std::ranges::lower_bound(wanted, hash) - wanted.begin();
            if (first < wanted.size() && first + matched[first] < wanted.size() &&
                wanted[first + matched[first]] == hash) {
                ++matched[first];
                --missing;
            }
        });
    }
    return missing;
}

} // namespace parts
