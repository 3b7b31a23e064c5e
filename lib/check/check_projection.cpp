#include "formats/base/quoting.h"
#include "formats/column/distinct_keys.h"
#include "formats/column/row_binary.h"
#include "lib/check/part_checks.h"
#include "lib/rows/source/part_rows.h"
#include "lib/wording/wording.h"

#include <algorithm>
#include <cmath>

namespace parts {
namespace {

constexpr size_t compared_batch_rows = 8192;
/// An aggregate projection with more rows is compared in several passes, each over a share of its keys.
constexpr uint64_t groups_per_pass = uint64_t{1} << 20;

/// A projection and its parent, and the positions among the projection's columns that both can supply.
struct ComparedPair {
    const Part& parent;
    const TableDefinition& table;
    const ProjectionDefinition& projection;
    const Part& stored;
    DeletedRows deleted;
    std::vector<size_t> values;
    std::vector<size_t> aggregates;

    [[nodiscard]] const ColumnDefinition& column(size_t position) const { return projection.table->columns[position]; }
    [[nodiscard]] const AggregateCall& call(size_t position) const {
        return projection.aggregates[position - projection.values.size()];
    }
};

/// Gives `visit` the parent's rows that the projection's query selects, and the values that it stores of them.
template <class Visit>
void read_projected_rows(const ComparedPair& pair, Visit visit) {
    PartRows rows(pair.parent, &pair.table, names_of(pair.projection.parent_columns), pair.deleted);
    while (rows.rows_left() != 0) {
        Block block = rows.read(compared_batch_rows);
        if (pair.projection.where && block.rows != 0) {
            const Buffer<uint8_t> selected = true_rows(*evaluate(*pair.projection.where, block));
            block = filter_rows(block, {selected.data(), selected.size()});
        }
        if (block.rows == 0)
            continue;
        std::vector<ColumnPtr> values;
        values.reserve(pair.values.size());
        for (const size_t position : pair.values)
            values.push_back(evaluate(*pair.projection.values[position], block));
        visit(block, values);
    }
}

/// The same for the stored rows, in blocks that have the values and then the states.
template <class Visit>
void read_stored_rows(const ComparedPair& pair, Visit visit) {
    std::vector<std::string> names;
    for (const auto* positions : {&pair.values, &pair.aggregates})
        for (const size_t position : *positions)
            names.push_back(pair.column(position).name);
    PartRows rows(pair.stored, nullptr, names);
    while (rows.rows_left() != 0) {
        const Block block = rows.read(compared_batch_rows);
        visit(block, std::span(block.columns).first(pair.values.size()));
    }
}

template <class Float>
void fold_equal_floats(char* stored) {
    const auto value = load<Float>(stored);
    if (value == 0 || std::isnan(value))
        store<Float>(stored, value == 0 ? 0 : NAN);
}

/// One row as bytes. Floats that a merge takes for one key, such as 0 and -0, give the same bytes.
std::string_view row_identity(std::span<const ColumnPtr> columns, size_t row, Bytes& out) {
    out.clear();
    for (const ColumnPtr& column : columns) {
        const size_t start = out.size();
        write_value(*column, row, out);
        const Type* type = column->type.get();
        while (type->id == TypeId::LowCardinality || type->id == TypeId::Nullable)
            type = type->inner().get();
        if (type->id == TypeId::Float32 && out.size() - start >= sizeof(float))
            fold_equal_floats<float>(out.end() - sizeof(float));
        else if (type->id == TypeId::Float64 && out.size() - start >= sizeof(double))
            fold_equal_floats<double>(out.end() - sizeof(double));
    }
    return view(out);
}

/// Of a set of rows, in any order.
struct RowDigest {
    uint64_t rows = 0;
    uint64_t hash_sum = 0;
    Bytes scratch;

    void operator()(const Block& block, std::span<const ColumnPtr> values) {
        rows += block.rows;
        for (size_t row = 0; row < block.rows; ++row)
            hash_sum += city_hash64(row_identity(values, row, scratch));
    }
};

/// Empty if the two agree.
std::string normal_disagreement(const ComparedPair& pair) {
    RowDigest expected;
    RowDigest found;
    read_projected_rows(pair, std::ref(expected));
    read_stored_rows(pair, std::ref(found));
    if (found.rows != expected.rows)
        return "it has " + counted(found.rows, "row") + ", where the parent gives " + format_count(expected.rows);
    return found.hash_sum == expected.hash_sum ? "" : "its rows differ from the parent's";
}

/// Aggregates both sides over one share of the keys.
class AggregateComparison {
public:
    AggregateComparison(const ComparedPair& pair, uint64_t pass, uint64_t passes)
        : pair_(pair), pass_(pass), passes_(passes) {
        for (const size_t position : pair.aggregates) {
            expected_.push_back(pair.call(position).function->create_states());
            found_.push_back(pair.call(position).function->create_states());
        }
    }

    /// Empty if the two agree. Adds to `undecided` the aggregates whose states depend on the order of the rows.
    std::string run(std::set<std::string>& undecided) {
        read_stored_rows(pair_, [&](const Block& block, std::span<const ColumnPtr> keys) { add_stored(block, keys); });
        // Without keys, a query gives its one row even for no rows.
        in_parent_.assign(keys_.size(), pair_.values.empty());
        for (const auto& states : expected_)
            states->resize(keys_.size());
        read_projected_rows(pair_,
                            [&](const Block& block, std::span<const ColumnPtr> keys) { add_parent(block, keys); });
        if (lacks_keys_)
            return "it lacks groups that the parent's rows form";
        if (const size_t surplus = std::ranges::count(in_parent_, false); surplus != 0)
            return "it has " + counted(surplus, "group") + " that no row of the parent belongs to";
        for (size_t i = 0; i < found_.size(); ++i) {
            const AggregateCall& call = pair_.call(pair_.aggregates[i]);
            const Likeness likeness = compare_all_states(call, *expected_[i], *found_[i]);
            if (likeness == Likeness::different)
                return "its " + call.name + " differs from that of the parent's rows";
            if (likeness == Likeness::unknown)
                undecided.insert(call.name);
        }
        return {};
    }

private:
    static Likeness compare_all_states(const AggregateCall& call, AggregateStates& expected, AggregateStates& found) {
        Column ours(call.function->state_type());
        Column theirs(ours.type);
        expected.write(ours);
        found.write(theirs);
        Likeness all = Likeness::same;
        for (size_t group = 0; group < ours.size() && all != Likeness::different; ++group)
            if (const Likeness one = call.function->compare_states(ours.bytes_at(group), theirs.bytes_at(group));
                one != Likeness::same)
                all = one;
        return all;
    }

    /// Fills `groups_`, and returns the rows that this pass takes.
    Block assign_groups(const Block& block, std::span<const ColumnPtr> keys) {
        std::vector<uint8_t> taken(block.rows);
        groups_.clear();
        for (size_t row = 0; row < block.rows; ++row) {
            const std::string_view key = row_identity(keys, row, scratch_);
            taken[row] = passes_ == 1 || city_hash64(key) % passes_ == pass_ ? 1 : 0;
            if (taken[row] != 0)
                groups_.push_back(keys_.insert(key));
        }
        return passes_ == 1 ? block : filter_rows(block, taken);
    }

    void add_stored(const Block& block, std::span<const ColumnPtr> keys) {
        const Block taken = assign_groups(block, keys);
        for (size_t i = 0; i < found_.size(); ++i) {
            found_[i]->resize(keys_.size());
            found_[i]->merge(*taken.columns[keys.size() + i], groups_);
        }
    }

    void add_parent(const Block& block, std::span<const ColumnPtr> keys) {
        if (lacks_keys_)
            return;
        const Block taken = assign_groups(block, keys);
        lacks_keys_ = keys_.size() > in_parent_.size();
        if (lacks_keys_ || taken.rows == 0)
            return;
        for (const uint32_t group : groups_)
            in_parent_[group] = true;
        for (size_t i = 0; i < expected_.size(); ++i) {
            std::vector<ColumnPtr> owners;
            std::vector<const Column*> arguments;
            for (const ExprPtr& argument : pair_.call(pair_.aggregates[i]).arguments)
                arguments.push_back(owners.emplace_back(evaluate(*argument, taken)).get());
            expected_[i]->add(arguments, groups_);
        }
    }

    const ComparedPair& pair_;
    uint64_t pass_;
    uint64_t passes_;
    DistinctKeys keys_;
    std::vector<bool> in_parent_;
    bool lacks_keys_ = false;
    std::vector<std::unique_ptr<AggregateStates>> expected_;
    std::vector<std::unique_ptr<AggregateStates>> found_;
    std::vector<uint32_t> groups_;
    Bytes scratch_;
};

std::string projection_disagreement(const ComparedPair& pair, std::set<std::string>& undecided) {
    if (!pair.projection.is_aggregate)
        return normal_disagreement(pair);
    const uint64_t passes = 1 + pair.stored.rows / groups_per_pass;
    std::string cause;
    for (uint64_t pass = 0; pass < passes && cause.empty(); ++pass)
        cause = AggregateComparison(pair, pass, passes).run(undecided);
    return cause;
}

/// Whether a stored column can be made again from the parent, byte for byte.
bool can_compare_column(const ComparedPair& pair, size_t position) {
    const ColumnDefinition& column = pair.column(position);
    const auto stored = pair.stored.columns->find(column.name);
    if (!stored || column.obstacle || contains_type(*column.type, TypeId::JSON) ||
        without_low_cardinality((*pair.stored.columns)[*stored].type)->name !=
            without_low_cardinality(column.type)->name)
        return false;
    const std::vector<ExprPtr> inputs = position < pair.projection.values.size()
                                            ? std::vector{pair.projection.values[position]}
                                            : pair.call(position).arguments;
    return std::ranges::all_of(inputs, [](const ExprPtr& input) { return input->type && input->deterministic; }) &&
           stores_as_declared(pair.parent, required_columns(inputs));
}

} // namespace

void check_projection_rows(const Part& parent, const TableDefinition& table, const ProjectionDefinition& projection,
                           const Part& stored, FindingLog& log) {
    const std::string subject =
        "whether projection " + quote_name_if_needed(projection.name) + " agrees with its parent";
    ComparedPair pair{parent, table, projection, stored, DeletedRows::drop};
    std::set<std::string> undecided;
    for (size_t position = 0; position < projection.table->columns.size(); ++position) {
        if (can_compare_column(pair, position))
            (position < projection.values.size() ? pair.values : pair.aggregates).push_back(position);
        else
            undecided.insert(pair.column(position).name);
    }
    const bool lacks_keys = projection.is_aggregate && pair.values.size() < projection.values.size();
    if (lacks_keys || (projection.where && !stores_as_declared(parent, required_columns(*projection.where))))
        return log.not_checked(
            subject + ": " +
            (projection.obstacle ? projection.obstacle->cause : "a column was added or changed since"));
    log.attempt(FindingKind::projection_mismatch, [&] {
        std::string cause = projection_disagreement(pair, undecided);
        // Whether a projection keeps the rows of a lightweight DELETE depends on the server's version.
        pair.deleted = DeletedRows::keep;
        if (!cause.empty() && parent.columns->find(std::string(row_exists_column)) &&
            projection_disagreement(pair, undecided).empty())
            cause.clear();
        if (!cause.empty())
            throw Error::damaged("the projection disagrees with its parent: " + cause,
                                 "queries that use it give wrong results; rebuild it");
    });
    if (!undecided.empty())
        log.not_checked(subject + " in " + join_first({undecided.begin(), undecided.end()}));
}

} // namespace parts
