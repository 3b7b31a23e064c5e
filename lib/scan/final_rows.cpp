#include "lib/scan/final_rows.h"

#include "lib/rows/merge/many_parts.h"
#include "lib/scan/bound_scan.h"

#include <algorithm>

namespace parts {
namespace {

/// A merge of Collapsing parts keeps a row that has yet to cancel another. FINAL does not show it.
class PositiveRows final : public RowSource {
public:
    PositiveRows(std::unique_ptr<RowSource> merged, std::string sign)
        : merged_(std::move(merged)), sign_(std::move(sign)) {}

    std::optional<Block> next() override {
        const std::optional<Block> block = merged_->next();
        if (!block)
            return std::nullopt;
        Buffer<uint8_t> is_positive(block->rows);
        std::ranges::transform(block->find(sign_)->values<int8_t>(), is_positive.begin(),
                               [](int8_t sign) { return sign > 0 ? 1 : 0; });
        return filter_rows(*block, is_positive);
    }

private:
    std::unique_ptr<RowSource> merged_;
    std::string sign_;
};

} // namespace

bool key_determines_partition(const TableDefinition& table) {
    return std::ranges::all_of(table.partition_key.columns, [&](const NameAndType& column) {
        return std::ranges::any_of(table.sorting_key.expressions, [&](const ExprPtr& element) {
            return element->kind == ExprKind::column && element->name == column.name;
        });
    });
}

std::unique_ptr<RowSource> final_rows(const TableDefinition& table, const Sources& parts,
                                      const std::vector<std::string>& names) {
    const RowRule rule{.engine = table.engine.kind, .cleanup = !table.engine.is_deleted.empty()};
    // Whether a summed row is all zeros, and goes, depends on every column.
    std::vector<std::string> read = merging_columns(table, {}, rule, stored_column_names(table));
    for (const std::string& name : names)
        if (std::ranges::find(read, name) == read.end())
            read.push_back(name);
    std::unique_ptr<RowSource> merged = merge_many_parts(table, rule, parts, read);
    if (rule.engine == Engine::collapsing)
        return std::make_unique<PositiveRows>(std::move(merged), table.engine.sign);
    return merged;
}

} // namespace parts
