#include "lib/check/projection_tally.h"

#include "formats/column/distinct_keys.h"
#include "lib/rows/part_sizes.h"
#include "lib/rows/projection_rows.h"
#include "lib/rows/row_hashes.h"
#include "lib/rows/sort/row_sorter.h"
#include "lib/wording/wording.h"

#include <algorithm>
#include <numeric>

namespace parts {
namespace {

class RowTally final : public ProjectionTally {
public:
    void add_stored(const Block& block) override { found_.add(block.columns, block.rows); }
    void add_parent(const Block& block, std::span<const ColumnPtr> values) override {
        expected_.add(values, block.rows);
    }

    std::string disagreement(std::set<std::string>& /*undecided*/) override {
        if (found_.rows != expected_.rows)
            return "it has " + counted(found_.rows, "row") + ", where the parent gives " + format_count(expected_.rows);
        return found_.hash_sum == expected_.hash_sum ? "" : "its rows differ from the parent's";
    }

private:
    struct Digest {
        uint64_t rows = 0;
        uint64_t hash_sum = 0;

        void add(std::span<const ColumnPtr> values, size_t count) {
            const Buffer<uint64_t> hashes = hash_rows(values, count, SignedZeros::equal);
            rows += count;
            hash_sum = std::accumulate(hashes.begin(), hashes.end(), hash_sum);
        }
    };

    Digest found_;
    Digest expected_;
};

const AggregateCall& compared_call(const ComparedColumns& columns, size_t aggregate) {
    return columns.call(columns.aggregates[aggregate]);
}

Column written(const ComparedColumns& columns, size_t aggregate, AggregateStates& states) {
    Column column(compared_call(columns, aggregate).function->state_type());
    states.write(column);
    return column;
}

/// How the groups of the two sides compare.
class GroupVerdict {
public:
    explicit GroupVerdict(const ComparedColumns& columns)
        : columns_(columns), likeness_(columns.aggregates.size(), Likeness::same) {}

    bool lacks_groups = false;
    uint64_t surplus_groups = 0;

    void compare(size_t aggregate, std::string_view expected, std::string_view found) {
        if (likeness_[aggregate] == Likeness::different)
            return;
        if (const Likeness one = compared_call(columns_, aggregate).function->compare_states(expected, found);
            one != Likeness::same)
            likeness_[aggregate] = one;
    }

    std::string describe(std::set<std::string>& undecided) const {
        if (lacks_groups)
            return "it lacks groups that the parent's rows form";
        if (surplus_groups != 0)
            return "it has " + counted(surplus_groups, "group") + " that no row of the parent belongs to";
        for (size_t i = 0; i < likeness_.size(); ++i) {
            if (likeness_[i] == Likeness::different)
                return "its " + compared_call(columns_, i).name + " differs from that of the parent's rows";
            if (likeness_[i] == Likeness::unknown)
                undecided.insert(compared_call(columns_, i).name);
        }
        return {};
    }

private:
    const ComparedColumns& columns_;
    std::vector<Likeness> likeness_;
};

/// Aggregates both sides. A group is known by the hash of its keys: two that collide are merely compared as one.
class GroupTally final : public ProjectionTally {
public:
    explicit GroupTally(const ComparedColumns& columns) : columns_(columns) {
        for (const size_t position : columns.aggregates) {
            expected_.push_back(columns.call(position).function->create_states());
            found_.push_back(columns.call(position).function->create_states());
        }
    }

    void add_stored(const Block& block) override {
        const size_t key_count = columns_.values.size();
        assign_groups(std::span(block.columns).first(key_count), block.rows);
        // Without keys, a query gives its one row even for no rows.
        in_parent_.resize(keys_.size(), columns_.projection.values.empty());
        for (size_t i = 0; i < found_.size(); ++i) {
            expected_[i]->resize(keys_.size());
            found_[i]->resize(keys_.size());
            found_[i]->merge(*block.columns[key_count + i], groups_);
        }
    }

    void add_parent(const Block& block, std::span<const ColumnPtr> keys) override {
        if (lacks_keys())
            return;
        assign_groups(keys, block.rows);
        if (lacks_keys())
            return;
        for (const uint32_t group : groups_)
            in_parent_[group] = true;
        for (size_t i = 0; i < expected_.size(); ++i)
            add_to_states(columns_.call(columns_.aggregates[i]), block, groups_, *expected_[i]);
    }

    std::string disagreement(std::set<std::string>& undecided) override {
        GroupVerdict verdict(columns_);
        verdict.lacks_groups = lacks_keys();
        verdict.surplus_groups = std::ranges::count(in_parent_, false);
        for (size_t i = 0; i < found_.size() && !verdict.lacks_groups; ++i) {
            const Column ours = written(columns_, i, *expected_[i]);
            const Column theirs = written(columns_, i, *found_[i]);
            for (size_t group = 0; group < ours.size(); ++group)
                verdict.compare(i, ours.bytes_at(group), theirs.bytes_at(group));
        }
        return verdict.describe(undecided);
    }

private:
    [[nodiscard]] bool lacks_keys() const { return keys_.size() > in_parent_.size(); }

    void assign_groups(std::span<const ColumnPtr> keys, size_t rows) {
        groups_.clear();
        for (const uint64_t& hash : hash_rows(keys, rows, SignedZeros::equal))
            groups_.push_back(keys_.insert({reinterpret_cast<const char*>(&hash), sizeof hash}));
    }

    const ComparedColumns& columns_;
    DistinctKeys keys_;
    std::vector<bool> in_parent_; ///< For each stored group.
    std::vector<std::unique_ptr<AggregateStates>> expected_;
    std::vector<std::unique_ptr<AggregateStates>> found_;
    std::vector<uint32_t> groups_;
};

/// The same for groups that do not fit in memory. Rows of a hash, a side and states are sorted and combined, which
/// leaves each stored group next to the parent's.
class SortedGroupTally final : public ProjectionTally {
public:
    SortedGroupTally(const ComparedColumns& columns, uint64_t memory_bytes)
        : columns_(columns), sorter_({.key = {{hash_place}, {side_place}},
                                      .memory_bytes = memory_bytes,
                                      .scratch_file = temporary_scratch_file(),
                                      .reduce = std::bind_front(&SortedGroupTally::combine, this)}) {}

    void add_stored(const Block& block) override {
        const size_t key_count = columns_.values.size();
        Block rows = keyed(std::span(block.columns).first(key_count), block.rows, Side::stored);
        for (size_t i = 0; i < columns_.aggregates.size(); ++i)
            rows.add("", with_type(*block.columns[key_count + i], compared_call(columns_, i).function->state_type()));
        sorter_.add(std::move(rows));
    }

    void add_parent(const Block& block, std::span<const ColumnPtr> keys) override {
        const Block rows = keyed(keys, block.rows, Side::parent);
        sorter_.add(aggregate(rows, order_by_key({{rows.columns[hash_place].get()}}, rows.rows, true),
                              [&](size_t i, Groups groups, AggregateStates& states) {
                                  add_to_states(compared_call(columns_, i), block, groups, states);
                              }));
    }

    std::string disagreement(std::set<std::string>& undecided) override {
        GroupVerdict verdict(columns_);
        Block before;
        while (const std::optional<Block> rows = sorter_.next()) {
            for (size_t row = 0; row < rows->rows; ++row) {
                if (rows->columns[side_place]->values<Side>()[row] == Side::stored) {
                    ++verdict.surplus_groups;
                    continue;
                }
                const Block& other = row != 0 ? *rows : before;
                const size_t other_row = (row != 0 ? row : before.rows) - 1;
                if (other.rows == 0 || hash_at(other, other_row) != hash_at(*rows, row)) {
                    verdict.lacks_groups = true;
                    return verdict.describe(undecided);
                }
                --verdict.surplus_groups;
                for (size_t i = 0; i < columns_.aggregates.size(); ++i)
                    verdict.compare(i, rows->columns[first_state + i]->bytes_at(row),
                                    other.columns[first_state + i]->bytes_at(other_row));
            }
            before = *rows;
        }
        return verdict.describe(undecided);
    }

private:
    enum class Side : uint8_t { stored, parent };
    static constexpr size_t hash_place = 0;
    static constexpr size_t side_place = 1;
    static constexpr size_t first_state = 2;

    static uint64_t hash_at(const Block& rows, size_t row) { return rows.columns[hash_place]->values<uint64_t>()[row]; }

    static Block keyed(std::span<const ColumnPtr> keys, size_t rows, Side side) {
        Column hashes(simple_type(TypeId::UInt64));
        Column sides(simple_type(TypeId::UInt8));
        std::ranges::copy(hash_rows(keys, rows, SignedZeros::equal), hashes.extend<uint64_t>(rows).begin());
        std::ranges::fill(sides.extend<Side>(rows), side);
        Block block;
        block.add("", std::move(hashes));
        block.add("", std::move(sides));
        return block;
    }

    /// One row for each group of `rows`. `fill` adds all rows to the states of one aggregate.
    [[nodiscard]] Block aggregate(const Block& rows, const KeyOrder& order,
                                  const std::function<void(size_t, Groups, AggregateStates&)>& fill) const {
        const Buffer<uint32_t> firsts = first_rows(order);
        const Buffer<uint32_t> groups = group_of_each_row(order);
        Block result;
        for (const size_t place : {hash_place, side_place})
            result.add("", take(*rows.columns[place], firsts));
        for (size_t i = 0; i < columns_.aggregates.size(); ++i) {
            const std::unique_ptr<AggregateStates> states = compared_call(columns_, i).function->create_states();
            states->resize(firsts.size());
            fill(i, groups, *states);
            result.add("", written(columns_, i, *states));
        }
        return result;
    }

    [[nodiscard]] Block combine(const Block& rows, const KeyOrder& order) const {
        return aggregate(rows, order, [&](size_t i, Groups groups, AggregateStates& states) {
            states.merge(*rows.columns[first_state + i], groups);
        });
    }

    const ComparedColumns& columns_;
    RowSorter sorter_;
};

} // namespace

std::unique_ptr<ProjectionTally> ProjectionTally::create(const ComparedColumns& columns, const Part& stored,
                                                         uint64_t memory_bytes) {
    constexpr uint64_t bytes_per_group = 128;
    constexpr uint64_t copies_of_a_state = 4;
    if (!columns.projection.is_aggregate)
        return std::make_unique<RowTally>();
    // One group gains nothing by being sorted.
    if (columns.projection.values.empty() ||
        stored.rows * bytes_per_group + copies_of_a_state * plain_bytes(stored) <= memory_bytes)
        return std::make_unique<GroupTally>(columns);
    return std::make_unique<SortedGroupTally>(columns, memory_bytes / 2);
}

} // namespace parts
