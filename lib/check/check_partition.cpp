#include "formats/base/quoting.h"
#include "formats/column/extremes.h"
#include "formats/part/partition_id.h"
#include "lib/check/key_values.h"
#include "lib/check/part_checks.h"
#include "lib/schema/bounded_values.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace parts {
namespace {

/// Whether it is a time column under functions that never decrease, so that its extremes give all its partitions.
bool follows_time(const Expr& expr) {
    if (!expr.type || expr.type->layout != Layout::fixed)
        return false;
    const auto is_time = [](const Expr& value) {
        return value.type && value.type->id >= TypeId::Date && value.type->id <= TypeId::DateTime64;
    };
    if (expr.kind == ExprKind::column)
        return is_time(expr);
    return expr.kind == ExprKind::call && expr.arguments.size() == 1 && is_time(*expr.arguments[0]) &&
           has_monotonicity(expr) && monotonicity(expr).always && follows_time(*expr.arguments[0]);
}

Block extreme_rows(const Block& block) {
    Block extremes{.rows = 2};
    for (size_t i = 0; i < block.columns.size(); ++i) {
        Extremes found(block.columns[i]->type);
        found.add(*block.columns[i], 0, block.rows);
        extremes.add(block.names[i], found.bounds());
    }
    return extremes;
}

/// The size of `values` if there is none.
size_t first_row_unlike(const Column& values, const Column& one) {
    const size_t rows = values.size();
    const size_t width = values.type->layout == Layout::dictionary ? sizeof(uint32_t) : values.type->width;
    const bool is_constant = (values.type->layout == Layout::fixed || values.type->layout == Layout::dictionary) &&
                             view(values.data).substr(width) == view(values.data).substr(0, (rows - 1) * width);
    for (size_t row = 0; row < (is_constant ? 1 : rows); ++row)
        if (compare_rows(values, row, one, 0) != 0)
            return row;
    return rows;
}

class PartitionCheck final : public RowCheck {
public:
    PartitionCheck(const DefinedPart& subject, Placement& placement)
        : RowCheck(FindingKind::wrong_partition, subject.table.partition_key.columns), subject_(subject),
          key_(subject.table.partition_key), placement_(placement),
          follows_time_(std::ranges::all_of(key_.expressions, [](const ExprPtr& e) { return follows_time(*e); })) {}

    void add(const RowBatch& batch) override {
        const KeyValues keys = KeyValues::of(key_, follows_time_ ? extreme_rows(batch.block) : batch.block);
        for (size_t i = first_.columns.size(); i < keys.columns.size(); ++i)
            first_.columns.push_back(std::make_shared<const Column>(slice(*keys.columns[i], 0, 1)));
        for (size_t i = 0; i < keys.columns.size(); ++i) {
            const size_t row = first_row_unlike(*keys.columns[i], *first_.columns[i]);
            if (row == keys.columns[i]->size() || is_doubted(i))
                continue;
            placement_.is_scattered = true;
            throw key_disagreement(subject_.part, "partition.dat",
                                   fmt::format("the rows belong to several partitions, such as {} and {}",
                                               first_.text(0, context()), keys.text(row, context())));
        }
    }

    void finish() override {
        std::vector<Column> value;
        for (const ColumnPtr& element : first_.columns)
            value.push_back(*element);
        placement_.is_misnamed = partition_id(value) != subject_.part.name.partition &&
                                 (placement_.is_misnamed || !subject_.check_context.doubts(key_.expressions));
        const std::vector<Column> stored = subject_.part.read_partition(key_.types());
        for (size_t i = 0; i < stored.size(); ++i)
            if (compare_rows(stored[i], 0, *first_.columns[i], 0) != 0 && !is_doubted(i))
                throw key_disagreement(subject_.part, "partition.dat",
                                       "the rows belong to another partition, " + first_.text(0, context()));
        if (has_doubt_)
            throw zone_doubt("the partition");
    }

private:
    [[nodiscard]] const ExprContext& context() const { return subject_.table.context; }

    /// Asked of an element that disagrees.
    bool is_doubted(size_t element) {
        const bool doubted = subject_.check_context.doubts(*key_.expressions[element]);
        has_doubt_ |= doubted;
        return doubted;
    }

    DefinedPart subject_;
    const KeyDefinition& key_;
    Placement& placement_;
    bool follows_time_;
    bool has_doubt_ = false;
    KeyValues first_;
};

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

/// A range that leaves rows out hides them from queries. One that is too wide gives a wrong min() or max(), which
/// servers answer from it.
class MinMaxCheck final : public RowCheck {
public:
    MinMaxCheck(const DefinedPart& subject, const BoundedValue& bounded)
        : RowCheck(FindingKind::wrong_min_max, required_columns(*bounded.value)), subject_(subject), bounded_(bounded),
          found_(bounded.column.type) {
        const NameAndType& column = bounded.column;
        const Part& part = subject.part;
        if (!part.name.is_date_named())
            file_ = part.find_min_max(column.name).value_or("minmax_" + escape_for_file_name(column.name) + ".idx");
        const std::optional<Column> stored = part.read_min_max(column);
        if (!stored)
            throw key_disagreement(part, file_,
                                   "the partition key needs this file, but checksums.txt does not list it");
        stored_ = without_low_cardinality(*stored);
    }

    void add(const RowBatch& batch) override {
        found_.add(*evaluate(*bounded_.value, batch.block), 0, batch.block.rows);
    }

    void finish() override {
        const int least = compare_bound(0);
        const int greatest = compare_bound(1);
        if (least > 0 || greatest < 0)
            throw key_disagreement(subject_.part, file_, both_ranges());
        // Where rows are masked, a server does not answer from the range.
        if ((least == 0 && greatest == 0) || subject_.part.columns->find(std::string(row_exists_column)))
            return;
        const TableDefinition& table = subject_.table;
        if (table.engine.kind != Engine::ordinary || !table.ttl.empty() || subject_.part.name.is_date_named())
            kind = FindingKind::loose_min_max; // Servers themselves leave such a range when they fold or expire rows.
        throw Error::damaged(both_ranges() + ", so min() and max() of it can be wrong",
                             "merge the partition, or query with optimize_use_implicit_projections = 0")
            .in(subject_.part.path_of(file_));
    }

private:
    [[nodiscard]] int compare_bound(size_t row) const {
        return is_comparable_bound(stored_, row) && is_comparable_bound(found_.bounds(), row)
                   ? compare_rows(stored_, row, found_.bounds(), row)
                   : 0;
    }

    [[nodiscard]] std::string both_ranges() const {
        const auto text = [&](const Column& range) {
            return value_text(range, 0, subject_.table.context) + " to " + value_text(range, 1, subject_.table.context);
        };
        return fmt::format("the recorded range of {} is {}, but the rows have {}",
                           quote_name_if_needed(bounded_.column.name), text(stored_), text(found_.bounds()));
    }

    DefinedPart subject_;
    BoundedValue bounded_;
    std::string file_;
    Column stored_;
    Extremes found_;
};

} // namespace

void check_partition_name(const DefinedPart& subject, Placement& placement) {
    const Part& part = subject.part;
    if (!DetachedName::parse(base_name(part.directory)) && !part.name.is_date_named())
        return;
    subject.log.attempt(FindingKind::wrong_partition, [&] {
        const std::vector<Column> stored = part.read_partition(subject.table.partition_key.types());
        const std::string id = partition_id(stored);
        placement.is_misnamed = id != part.name.partition;
        if (placement.is_misnamed)
            throw key_disagreement(
                part, stored.empty() ? "" : "partition.dat",
                fmt::format("the part is named for partition {}, but {} {}", part.name.partition,
                            stored.empty() ? "a table without a key has only" : "this value has the id", id));
    });
}

void add_partition_checks(const DefinedPart& subject, Placement& placement, RowChecks& checks) {
    if (!subject.table.partition_key.empty())
        checks.push_back(std::make_unique<PartitionCheck>(subject, placement));
    std::vector<BoundedValue> values;
    subject.log.attempt(FindingKind::wrong_min_max, [&] { values = bounded_values(subject.table); });
    for (const BoundedValue& value : values)
        if (const Layout layout = bare_type(value.column.type)->layout;
            layout == Layout::fixed || layout == Layout::bytes)
            subject.log.attempt(FindingKind::wrong_min_max,
                                [&] { checks.push_back(std::make_unique<MinMaxCheck>(subject, value)); });
}

} // namespace parts
