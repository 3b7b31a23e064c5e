#include "formats/base/quoting.h"
#include "formats/part/partition_id.h"
#include "lib/check/key_values.h"
#include "lib/check/part_checks.h"
#include "lib/rows/source/part_rows.h"
#include "lib/wording/wording.h"

#include <fmt/core.h>

#include <cmath>

namespace parts {
namespace {

/// What is derived from the rows can disagree with them because it was derived under another definition.
Error key_disagreement(const Part& part, std::string_view file, std::string cause) {
    return Error::damaged(std::move(cause), "first make sure that the definition and --timezone are the server's")
        .in(part.path_of(file));
}

/// Calls `visit(granule, block)` for each granule that has rows.
template <class Visit>
void for_each_key_granule(const Part& part, const TableDefinition& table, const std::vector<NameAndType>& columns,
                          Visit visit) {
    PartRows rows(part, &table, names_of(columns));
    for (size_t granule = 0; granule < part.granule_count(); ++granule)
        if (part.granule_rows(granule) != 0)
            visit(granule, rows.read(part.granule_rows(granule)));
}

/// Follows a part's sorting key from granule to granule, and keeps the first fault of each kind.
class KeyOrderCheck {
public:
    KeyOrderCheck(const Part& part, const TableDefinition& table, FindingLog& log)
        : part_(part), table_(table), log_(log) {
        has_index_ = !table.primary_key.empty() && log.attempt(FindingKind::wrong_primary_index, [&] {
            for (const Column& element : part.read_primary_index(table.primary_key.types()))
                index_.columns.push_back(std::make_shared<const Column>(element));
        });
    }

    void add(size_t granule, const Block& block) {
        KeyValues keys = KeyValues::of(table_.sorting_key, block);
        if (is_sorted_)
            verify_order(keys, granule, block.rows);
        verify_entry(granule, keys, 0);
        if (granule + 1 == part_.granule_count() && part_.has_final_mark)
            verify_entry(granule + 1, keys, block.rows - 1);
        previous_ = std::move(keys);
        previous_rows_ = block.rows;
    }

private:
    void verify_order(const KeyValues& keys, size_t granule, size_t rows) {
        const Key key = keys.key(table_.sorting_key.descending);
        if (previous_rows_ != 0 &&
            compare_keys(previous_.key(table_.sorting_key.descending), previous_rows_ - 1, key, 0) > 0)
            return report_order(part_.granule_starts[granule], previous_.text(previous_rows_ - 1, table_.context), keys,
                                0);
        for (size_t row = 1; row < rows; ++row)
            if (compare_keys(key, row - 1, key, row) > 0)
                return report_order(part_.granule_starts[granule] + row, keys.text(row - 1, table_.context), keys, row);
    }

    void report_order(uint64_t part_row, const std::string& before, const KeyValues& keys, size_t row) {
        is_sorted_ = false;
        log_.add(FindingKind::unsorted_rows,
                 key_disagreement(part_, "",
                                  fmt::format("the rows are not sorted by the key: row {} has {}, after {}", part_row,
                                              keys.text(row, table_.context), before)));
    }

    void verify_entry(size_t mark, KeyValues keys, size_t row) {
        keys.columns.resize(index_.columns.size());
        if (!has_index_ || compare_keys(index_.key(), mark, keys.key(), row) == 0)
            return;
        has_index_ = false;
        log_.add(
            FindingKind::wrong_primary_index,
            key_disagreement(part_, part_.primary_index_file(),
                             fmt::format("the primary index has {} at mark {}, where the row has {}",
                                         index_.text(mark, table_.context), mark, keys.text(row, table_.context))));
    }

    const Part& part_;
    const TableDefinition& table_;
    FindingLog& log_;
    KeyValues index_;
    bool has_index_ = false;
    bool is_sorted_ = true;
    KeyValues previous_;
    size_t previous_rows_ = 0;
};

void verify_sorting_key(const Part& part, const TableDefinition& table, FindingLog& log) {
    if (table.primary_key.empty() && part.has_primary_index())
        log.not_checked("the primary index, since the definition has no key");
    if (table.sorting_key.empty() || part.rows == 0)
        return;
    KeyOrderCheck order(part, table, log);
    for_each_key_granule(part, table, table.sorting_key.columns,
                         [&](size_t granule, const Block& block) { order.add(granule, block); });
}

void verify_partition(const Part& part, const TableDefinition& table) {
    const std::vector<Column> stored = part.read_partition(table.partition_key.types());
    const bool is_nameless = !DetachedName::parse(base_name(part.directory)) && !part.name.is_date_named();
    if (const std::string id = partition_id(stored); id != part.name.partition && !is_nameless)
        throw key_disagreement(part, stored.empty() ? "" : "partition.dat",
                               fmt::format("the part is named for partition {}, but {} {}", part.name.partition,
                                           stored.empty() ? "a table without a key has only" : "this value has the id",
                                           id));
    if (stored.empty())
        return;
    Key value;
    for (const Column& element : stored)
        value.push_back({&element});
    for_each_key_granule(part, table, table.partition_key.columns, [&](size_t granule, const Block& block) {
        const KeyValues keys = KeyValues::of(table.partition_key, block);
        const Key key = keys.key();
        for (size_t row = 0; row < block.rows; ++row)
            if (compare_keys(key, row, value, 0) != 0)
                throw key_disagreement(part, "partition.dat",
                                       fmt::format("row {} belongs to another partition, {}",
                                                   part.granule_starts[granule] + row, keys.text(row, table.context)));
    });
}

/// Servers differ in how they record NULL and NaN, so neither is held against a bound, nor taken as one.
bool is_comparable_bound(const Column& values, size_t row) {
    if (values.type->layout == Layout::nullable)
        return values.data[row] == 0 && is_comparable_bound(values.children.front(), row);
    if (values.type->id == TypeId::Float32)
        return !std::isnan(values.values<float>()[row]);
    if (values.type->id == TypeId::Float64)
        return !std::isnan(values.values<double>()[row]);
    return true;
}

/// A range wider than the rows is no fault: servers leave such ranges after removing rows.
void verify_min_max(const Part& part, const TableDefinition& table, const NameAndType& column) {
    const std::string file =
        part.name.is_date_named()
            ? ""
            : part.find_min_max(column.name).value_or("minmax_" + escape_for_file_name(column.name) + ".idx");
    const std::optional<Column> stored = part.read_min_max(column);
    if (!stored)
        throw key_disagreement(part, file, "the partition key needs this file, but checksums.txt does not list it");
    const Column range = without_low_cardinality(*stored);
    const bool has_least = is_comparable_bound(range, 0);
    const bool has_greatest = is_comparable_bound(range, 1);
    for_each_key_granule(part, table, {column}, [&](size_t granule, const Block& block) {
        const Column values = without_low_cardinality(*block.columns.front());
        for (size_t row = 0; row < block.rows; ++row) {
            const bool is_outside = (has_least && compare_rows(values, row, range, 0) < 0) ||
                                    (has_greatest && compare_rows(values, row, range, 1) > 0);
            if (is_outside && is_comparable_bound(values, row))
                throw key_disagreement(
                    part, file,
                    fmt::format("the recorded range of {} is {} to {}, but row {} has {}",
                                quote_name_if_needed(column.name), value_text(range, 0, table.context),
                                value_text(range, 1, table.context), part.granule_starts[granule] + row,
                                value_text(values, row, table.context)));
        }
    });
}

} // namespace

void check_keys(const Part& part, const TableDefinition& table, FindingLog& log) {
    log.attempt(FindingKind::unsorted_rows, [&] { verify_sorting_key(part, table, log); });
    if (!part.projection.empty() || part.rows == 0)
        return;
    log.attempt(FindingKind::wrong_partition, [&] { verify_partition(part, table); });
    for (const NameAndType& column : table.partition_key.columns)
        if (const Layout layout = bare_type(column.type)->layout; layout == Layout::fixed || layout == Layout::bytes)
            log.attempt(FindingKind::wrong_min_max, [&] { verify_min_max(part, table, column); });
}

} // namespace parts
