#include "lib/advise/storage/row_sample.h"

#include "formats/base/workers.h"
#include "lib/build/layout.h"
#include "lib/rows/sort/key_columns.h"
#include "lib/rows/source/part_rows.h"

#include <algorithm>
#include <ranges>
#include <unordered_map>

namespace parts {
namespace {

constexpr uint64_t stretch_rows = 32'768;
/// No more is read for one stretch. With more overlapping parts, it has the rows of only some.
constexpr uint64_t most_rows_for_stretch = 16 * stretch_rows;

/// Granules [first, last) of a part.
struct GranuleRange {
    const Part* part = nullptr;
    size_t first = 0, last = 0;

    [[nodiscard]] uint64_t first_row() const { return part->granule_starts[first]; }
    [[nodiscard]] uint64_t rows() const { return part->granule_starts[last] - first_row(); }
};

/// From a granule on, as many as have this many rows.
GranuleRange granules_from(const Part& part, size_t first, uint64_t rows) {
    const auto end = std::ranges::lower_bound(part.granule_starts, part.granule_starts[first] + rows);
    return {&part, first, std::min<size_t>(end - part.granule_starts.begin(), part.granule_count())};
}

class PartitionSampler {
public:
    PartitionSampler(const TableDefinition& table, Sources parts)
        : table_(table), parts_(std::move(parts)), names_(names_of(table.sorting_key.columns)),
          key_(table.sorting_key, names_), rows_(bulk_of(parts_, 0).rows) {}

    [[nodiscard]] uint64_t rows() const { return rows_; }

    [[nodiscard]] std::vector<SampledRow> all_rows() const {
        std::vector<GranuleRange> ranges;
        for (const Part* part : parts_)
            ranges.push_back({part, 0, part->granule_count()});
        return in_key_order(ranges);
    }

    /// Comes before `stretch_at`.
    void read_indexes() {
        if (!granules_.empty())
            return;
        for (size_t i = 0; i < parts_.size(); ++i) {
            const Part& part = *parts_[i];
            indexes_.push_back(table_.primary_key.empty() ? std::vector<Column>()
                                                          : part.read_primary_index(table_.primary_key.types()));
            for (size_t granule = 0; granule < part.granule_count(); ++granule)
                granules_.emplace_back(i, granule);
        }
        std::ranges::transform(indexes_, std::back_inserter(keys_),
                               [&](const auto& index) { return index_key(index); });
        std::ranges::stable_sort(granules_, [&](const auto& a, const auto& b) {
            return compare_keys(keys_[a.first], a.second, keys_[b.first], b.second) < 0;
        });
    }

    /// The rows of the merged part from a granule that starts near this row.
    [[nodiscard]] std::vector<SampledRow> stretch_at(uint64_t row) const {
        auto start = granules_.begin();
        for (; parts_[start->first]->granule_rows(start->second) <= row; ++start)
            row -= parts_[start->first]->granule_rows(start->second);
        const auto [anchor, granule] = *start;
        const Part& part = *parts_[anchor];
        const GranuleRange own = granules_from(part, granule, stretch_rows);
        const std::vector<GranuleRange> ranges = ranges_beside(own, anchor);
        const std::vector<SampledRow> sorted = in_key_order(ranges);
        // Past the end of a range, rows that were not read would come between the others.
        const auto ends_range = [&](const SampledRow& each) {
            return each.row + 1 != each.part->rows && std::ranges::any_of(ranges, [&](const GranuleRange& range) {
                       return range.part == each.part && each.row + 1 == range.first_row() + range.rows();
                   });
        };
        const auto first = std::ranges::find(sorted, &part, &SampledRow::part);
        const auto last = first + std::min<ptrdiff_t>(sorted.end() - first, stretch_rows) - 1;
        return {first, std::find_if(first, last, ends_range) + 1};
    }

private:
    [[nodiscard]] Key index_key(const std::vector<Column>& index) const {
        Key key;
        for (size_t i = 0; i < index.size(); ++i)
            key.push_back({&index[i], table_.sorting_key.descending[i]});
        return key;
    }

    /// `own`, and the granules of the other parts that come next in the order of the key.
    [[nodiscard]] std::vector<GranuleRange> ranges_beside(const GranuleRange& own, size_t anchor) const {
        std::vector<GranuleRange> ranges{own};
        if (table_.primary_key.empty())
            return ranges;
        const Key& own_key = keys_[anchor];
        uint64_t rows = own.rows();
        for (size_t step = 1; step < parts_.size() && rows < most_rows_for_stretch; ++step) {
            const Part& other = *parts_[(anchor + step) % parts_.size()];
            const Key& key = keys_[(anchor + step) % parts_.size()];
            const auto marks = std::views::iota(size_t{0}, other.mark_count());
            const size_t before =
                std::ranges::partition_point(
                    marks, [&](size_t mark) { return compare_keys(key, mark, own_key, own.first) < 0; }) -
                marks.begin();
            const bool is_earlier = other.has_final_mark && before == other.mark_count();
            const bool is_later = own.last < own.part->granule_count() && compare_keys(key, 0, own_key, own.last) > 0;
            if (is_earlier || is_later)
                continue;
            const size_t first = before == 0 ? 0 : before - 1;
            const uint64_t expected = 2 * stretch_rows * other.rows / (other.rows + rows_) + 1;
            ranges.push_back(granules_from(other, first, other.granule_rows(first) + expected));
            rows += ranges.back().rows();
            // Small parts are taken whole, and need be no more than fill the stretch.
            if (own.rows() < stretch_rows && ranges.size() > sampled_stretches && rows >= stretch_rows)
                break;
        }
        std::ranges::sort(ranges, {}, [](const GranuleRange& range) { return range.part->name; });
        return ranges;
    }

    [[nodiscard]] std::vector<SampledRow> in_key_order(const std::vector<GranuleRange>& ranges) const {
        std::vector<SampledRow> rows;
        for (const GranuleRange& range : ranges)
            for (uint64_t row = range.first_row(), end = row + range.rows(); row < end; ++row)
                rows.push_back({range.part, row});
        if (ranges.size() == 1 || table_.sorting_key.empty())
            return rows;
        std::vector<BlockRange> keys;
        for (const GranuleRange& range : ranges) {
            PartRows reader(*range.part, &table_, names_);
            if (range.first != 0)
                reader.seek(range.first);
            keys.push_back({key_.add_to(reader.read(range.rows())), 0, range.rows()});
        }
        const Block block = join_ranges(std::move(keys));
        std::vector<SampledRow> sorted;
        sorted.reserve(rows.size());
        for (const uint32_t place : order_by_key(key_of(block, key_.key()), block.rows, false).rows)
            sorted.push_back(rows[place]);
        return sorted;
    }

    const TableDefinition& table_;
    Sources parts_;
    std::vector<std::string> names_;
    KeyColumns key_;
    uint64_t rows_;
    std::vector<std::vector<Column>> indexes_; ///< For each part.
    std::vector<Key> keys_;
    std::vector<std::pair<size_t, size_t>> granules_; ///< A part and a granule of it, by their first keys.
};

} // namespace

std::vector<SampledRow> sample_rows(const TableDefinition& table, const Sources& parts) {
    std::vector<PartitionSampler> partitions;
    for (auto first = parts.begin(), last = first; first != parts.end(); first = last) {
        last = std::find_if(first, parts.end(),
                            [&](const Part* part) { return part->name.partition != (*first)->name.partition; });
        partitions.emplace_back(table, Sources(first, last));
    }
    const uint64_t rows = bulk_of(parts, 0).rows;
    std::vector<SampledRow> sample;
    if (rows <= sampled_stretches * stretch_rows) {
        for (const PartitionSampler& partition : partitions)
            std::ranges::copy(partition.all_rows(), std::back_inserter(sample));
        return sample;
    }
    std::vector<std::pair<const PartitionSampler*, uint64_t>> starts;
    const uint64_t step = rows / sampled_stretches;
    for (size_t i = 0; i < sampled_stretches; ++i) {
        uint64_t row = i * step + (step - stretch_rows) / 2;
        auto partition = partitions.begin();
        for (; partition->rows() <= row; ++partition)
            row -= partition->rows();
        partition->read_indexes();
        starts.emplace_back(&*partition, row);
    }
    std::vector<std::vector<SampledRow>> stretches(starts.size());
    parallel_for(starts.size(), [&](size_t i) { stretches[i] = starts[i].first->stretch_at(starts[i].second); });
    // Stretches can overlap, and a row that came twice would compress too well.
    std::unordered_map<const Part*, uint64_t> first_new_row;
    for (const std::vector<SampledRow>& stretch : stretches) {
        for (const SampledRow& each : stretch) {
            if (uint64_t& first = first_new_row[each.part]; each.row >= first) {
                sample.push_back(each);
                first = each.row + 1;
            }
        }
    }
    return sample;
}

} // namespace parts
