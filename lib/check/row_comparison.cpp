#include "lib/check/row_comparison.h"

#include "formats/base/memory.h"
#include "formats/base/workers.h"
#include "lib/rows/part_batches.h"
#include "lib/rows/row_hashes.h"
#include "lib/scan/bound_scan.h"

#include <algorithm>

namespace parts {
namespace {

using RowHashes = std::vector<uint64_t>;

/// Leaves out a column that some part lacks, if its default is not the same twice or it may be there under an old name.
std::vector<std::string> compared_column_names(const TableDefinition* table, std::span<const Part> parts,
                                               std::span<const Part> others) {
    if (table == nullptr)
        return names_of(visible_columns(parts.front()));
    const auto has_old_names = [&](const Part& part) {
        return std::ranges::any_of(visible_columns(part),
                                   [&](const NameAndType& stored) { return !table->find_column(stored.name); });
    };
    std::vector<std::string> names;
    for (const ColumnDefinition& column : table->columns) {
        const bool has_floating_default = column.default_expression && !column.default_expression->deterministic;
        const auto lacks_values = [&](const Part& part) {
            return !supplies_column(part, column.name) && (has_floating_default || has_old_names(part));
        };
        if (std::ranges::none_of(parts, lacks_values) &&
            (!has_floating_default || std::ranges::none_of(others, lacks_values)))
            names.push_back(column.name);
    }
    if (names.empty())
        throw Error::refused("no column has values that can be compared", {});
    return names;
}

/// One pass, over the rows whose hashes leave one remainder.
class ComparisonPass {
public:
    ComparisonPass(const TableDefinition* table, const std::vector<std::string>& names, uint64_t pass, uint64_t passes)
        : table_(table), names_(names), pass_(pass), passes_(passes) {}

    /// With `as_one_set`, a row of the others accounts for only one row of all the `parts`.
    void run(std::span<const Part> parts, std::span<const Part> others, bool as_one_set,
             std::vector<RowComparison>& results) {
        std::vector<RowHashes> of_parts(parts.size());
        parallel_for(parts.size(), [&](size_t i) {
            try {
                visit_hashes(parts[i], [&](uint64_t hash) { of_parts[i].push_back(hash); });
            } catch (const Error& error) {
                if (error.kind != ErrorKind::damaged)
                    throw;
                results[i].damage = error;
            }
            std::ranges::sort(of_parts[i]);
        });
        for (const RowHashes& hashes : of_parts)
            wanted_.insert(wanted_.end(), hashes.begin(), hashes.end());
        std::ranges::sort(wanted_);
        wanted_.erase(std::ranges::unique(wanted_).begin(), wanted_.end());
        found_ = std::vector<std::atomic<uint64_t>>(wanted_.size());
        parallel_for(others.size(), [&](size_t i) {
            visit_hashes(others[i], [&](uint64_t hash) {
                if (const size_t at = position_of(hash); at != wanted_.size() && wanted_[at] == hash)
                    found_[at].fetch_add(1, std::memory_order_relaxed);
            });
        });
        last_holders_.assign(wanted_.size(), no_part);
        for (uint32_t i = 0; i < parts.size(); ++i)
            count_missing(i, of_parts[i], as_one_set, results[i]);
    }

private:
    static constexpr uint32_t no_part = UINT32_MAX;

    template <class Visit>
    void visit_hashes(const Part& part, Visit visit) const {
        PartBatches batches(part, table_, names_, DeletedRows::drop);
        while (const std::optional<Block> block = batches.next())
            for (const uint64_t hash : hash_rows(block->columns, block->rows))
                if (hash % passes_ == pass_)
                    visit(hash);
        batches.verify_end();
    }

    [[nodiscard]] size_t position_of(uint64_t hash) const {
        return std::ranges::lower_bound(wanted_, hash) - wanted_.begin();
    }

    void count_missing(uint32_t part, const RowHashes& hashes, bool as_one_set, RowComparison& result) {
        result.rows += hashes.size();
        for (auto run = hashes.begin(); run != hashes.end();) {
            const auto end = std::find_if(run, hashes.end(), [&](uint64_t hash) { return hash != *run; });
            const size_t at = position_of(*run);
            const uint64_t copies = end - run;
            const uint64_t matched = std::min<uint64_t>(copies, found_[at]);
            result.missing += copies - matched;
            if (as_one_set)
                found_[at] -= matched;
            if (const uint32_t earlier = std::exchange(last_holders_[at], part); earlier != no_part)
                result.repeats.insert(earlier);
            run = end;
        }
    }

    const TableDefinition* table_;
    const std::vector<std::string>& names_;
    uint64_t pass_, passes_;
    RowHashes wanted_; ///< Sorted and distinct. The next two have an entry for each.
    std::vector<std::atomic<uint64_t>> found_;
    std::vector<uint32_t> last_holders_;
};

std::vector<RowComparison> compare_in_passes(const TableDefinition* table, std::span<const Part> parts,
                                             std::span<const Part> others, bool as_one_set) {
    std::vector<RowComparison> results(parts.size());
    if (parts.empty())
        return results;
    const std::vector<std::string> names = compared_column_names(table, parts, others);
    uint64_t rows = 0;
    for (const Part& part : parts)
        rows += part.rows;
    // Each hash twice, in vectors that may have doubled, with a count and a holder.
    constexpr uint64_t bytes_per_row = 44;
    const uint64_t passes = rows * bytes_per_row / memory_budget().most_bytes() + 1;
    for (uint64_t pass = 0; pass < passes; ++pass)
        ComparisonPass(table, names, pass, passes).run(parts, others, as_one_set, results);
    return results;
}

} // namespace

std::vector<RowComparison> compare_rows_with(const TableDefinition* table, std::span<const Part> parts,
                                             std::span<const Part> others) {
    return compare_in_passes(table, parts, others, false);
}

uint64_t count_rows_missing(const TableSnapshot& table, std::span<const PartPlace> parts,
                            std::span<const PartPlace> others) {
    uint64_t missing = 0;
    for (const RowComparison& result :
         compare_in_passes(table.definition.get(), table.load(parts), table.load(others), true)) {
        if (result.damage)
            throw Error(*result.damage);
        missing += result.missing;
    }
    return missing;
}

} // namespace parts
