#include "lib/check/projection_tally.h"

#include "formats/column/distinct_keys.h"
#include "lib/rows/projection_rows.h"
#include "lib/rows/row_hashes.h"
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

/// Aggregates both sides. A group is known by the hash of its keys: two that collide are merely compared as one.
class GroupTally final : public ProjectionTally {
public:
    GroupTally(const ComparedColumns& columns, uint64_t pass, uint64_t passes)
        : columns_(columns), pass_(pass), passes_(passes) {
        for (const size_t position : columns.aggregates) {
            expected_.push_back(columns.call(position).function->create_states());
            found_.push_back(columns.call(position).function->create_states());
        }
    }

    void add_stored(const Block& block) override {
        const size_t key_count = columns_.values.size();
        const Block taken = assign_groups(block, std::span(block.columns).first(key_count));
        // Without keys, a query gives its one row even for no rows.
        in_parent_.resize(keys_.size(), columns_.projection.values.empty());
        for (size_t i = 0; i < found_.size(); ++i) {
            expected_[i]->resize(keys_.size());
            found_[i]->resize(keys_.size());
            found_[i]->merge(*taken.columns[key_count + i], groups_);
        }
    }

    void add_parent(const Block& block, std::span<const ColumnPtr> keys) override {
        if (lacks_keys())
            return;
        const Block taken = assign_groups(block, keys);
        if (lacks_keys() || taken.rows == 0)
            return;
        for (const uint32_t group : groups_)
            in_parent_[group] = true;
        for (size_t i = 0; i < expected_.size(); ++i)
            add_to_states(columns_.call(columns_.aggregates[i]), taken, groups_, *expected_[i]);
    }

    std::string disagreement(std::set<std::string>& undecided) override {
        if (lacks_keys())
            return "it lacks groups that the parent's rows form";
        if (const size_t surplus = std::ranges::count(in_parent_, false); surplus != 0)
            return "it has " + counted(surplus, "group") + " that no row of the parent belongs to";
        for (size_t i = 0; i < found_.size(); ++i) {
            const AggregateCall& call = columns_.call(columns_.aggregates[i]);
            const Likeness likeness = compare_all_states(call, *expected_[i], *found_[i]);
            if (likeness == Likeness::different)
                return "its " + call.name + " differs from that of the parent's rows";
            if (likeness == Likeness::unknown)
                undecided.insert(call.name);
        }
        return {};
    }

private:
    [[nodiscard]] bool lacks_keys() const { return keys_.size() > in_parent_.size(); }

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
        const Buffer<uint64_t> hashes = hash_rows(keys, block.rows, SignedZeros::equal);
        std::vector<uint8_t> taken(block.rows);
        groups_.clear();
        for (size_t row = 0; row < block.rows; ++row) {
            taken[row] = passes_ == 1 || hashes[row] % passes_ == pass_ ? 1 : 0;
            if (taken[row] != 0)
                groups_.push_back(keys_.insert({reinterpret_cast<const char*>(&hashes[row]), sizeof(uint64_t)}));
        }
        return passes_ == 1 ? block : filter_rows(block, taken);
    }

    const ComparedColumns& columns_;
    uint64_t pass_;
    uint64_t passes_;
    DistinctKeys keys_;
    std::vector<bool> in_parent_; ///< For each stored group.
    std::vector<std::unique_ptr<AggregateStates>> expected_;
    std::vector<std::unique_ptr<AggregateStates>> found_;
    std::vector<uint32_t> groups_;
};

} // namespace

std::unique_ptr<ProjectionTally> ProjectionTally::create(const ComparedColumns& columns, uint64_t pass,
                                                         uint64_t passes) {
    if (columns.projection.is_aggregate)
        return std::make_unique<GroupTally>(columns, pass, passes);
    return std::make_unique<RowTally>();
}

} // namespace parts
