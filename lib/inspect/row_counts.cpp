#include "lib/inspect/row_counts.h"

#include "formats/base/try_or.h"
#include "formats/base/workers.h"
#include "lib/build/ttl_ranges.h"
#include "lib/rows/merge/ttl.h"
#include "lib/rows/part_batches.h"

#include <algorithm>
#include <cmath>

namespace parts {
namespace {

/// About four million rows of one column: a few hundredths of a second.
constexpr size_t most_sampled_granules = 512;

struct CountedPart {
    ListedPart* listed = nullptr;
    bool is_counted = true;
    bool needs_sample = false;
    std::vector<size_t> sampled_granules;
    uint64_t sampled_rows = 0; ///< Without the deleted ones.
    uint64_t sampled_expired = 0;

    [[nodiscard]] uint64_t undeleted_rows() const { return listed->seen.part.rows - listed->deleted_rows; }
};

class RowCounter {
public:
    RowCounter(TableOverview& overview, const TableChanges& changes)
        : overview_(overview), changes_(changes), table_(overview.table.definition_of_places()),
          is_in_archive_(overview.is_in_archive()) {
        std::vector<ExprPtr> read;
        if (table_ != nullptr)
            for (const TtlRule& rule : table_->ttl)
                if (rule.action == TtlAction::remove)
                    read.insert(read.end(), {rule.expression, rule.where});
        std::erase(read, nullptr);
        deletes_by_ttl_ = !read.empty();
        ttl_inputs_ = names_of(required_columns(read));
        for (ListedPart& listed : overview.parts)
            if (listed.holds_rows())
                parts_.push_back({&listed});
    }

    void run() {
        for_each_part(&RowCounter::read_mask_and_ranges);
        choose_sample();
        for_each_part(&RowCounter::read_sample);
        scale_samples();
        RowTotals& totals = overview_.rows;
        for (const CountedPart& part : parts_) {
            totals.deleted += part.listed->deleted_rows;
            totals.expired += part.listed->expired_rows;
            totals.live += part.undeleted_rows() - part.listed->expired_rows;
            totals.uncounted_parts += part.is_counted ? 0 : 1;
        }
    }

private:
    void for_each_part(bool (RowCounter::*step)(CountedPart&) const) {
        parallel_for(parts_.size(), [&](size_t i) {
            CountedPart& part = parts_[i];
            part.is_counted =
                part.is_counted && !part.listed->seen.fault && try_or([&] { return (this->*step)(part); }, false);
        });
    }

    /// A copy, so that its patches and marks are let go afterwards.
    [[nodiscard]] Part with_changes(const CountedPart& counted) const {
        Part part = counted.listed->seen.part;
        if (overview_.table.projection.empty())
            changes_.attach(part, ChangeScope::select);
        return part;
    }

    /// A ttl.txt outlives its rule until MATERIALIZE TTL has run.
    [[nodiscard]] bool first_row_has_expired(const Part& part) const {
        return surviving_rows(*table_, PartRows(part, table_, ttl_inputs_).read(1), overview_.now)[0] == 0;
    }

    bool read_mask_and_ranges(CountedPart& counted) const {
        const Part part = with_changes(counted);
        if (has_row_mask(part)) {
            if (is_in_archive_)
                return false;
            uint64_t deleted = 0;
            PartBatches mask(part, table_, {std::string(row_exists_column)});
            while (const std::optional<Block> block = mask.next())
                deleted += std::ranges::count(block->columns.front()->values<uint8_t>(), 0);
            counted.listed->deleted_rows = deleted;
        }
        if (!deletes_by_ttl_)
            return true;
        const SourceTtl ttl(*table_, {&part}, std::nullopt);
        // The recorded ranges are those of the rows and the rules before any pending change.
        const bool is_stale = part.pending || !changes_.mutations_on(part.name).empty();
        if (!is_stale && ttl.has_all_expired(overview_.now) && (is_in_archive_ || first_row_has_expired(part)))
            counted.listed->expired_rows = counted.undeleted_rows();
        else
            counted.needs_sample = is_stale || ttl.is_due(overview_.now);
        return !counted.needs_sample || !is_in_archive_;
    }

    /// At even steps through the granules of all the parts that need it.
    void choose_sample() {
        size_t granules = 0;
        for (const CountedPart& part : parts_)
            granules += part.is_counted && part.needs_sample ? part.listed->seen.part.granule_count() : 0;
        const size_t step = (granules + most_sampled_granules - 1) / most_sampled_granules;
        overview_.rows.expired_is_estimate = step > 1;
        size_t next = step / 2;
        for (CountedPart& part : parts_) {
            if (!part.is_counted || !part.needs_sample)
                continue;
            const size_t count = part.listed->seen.part.granule_count();
            for (; next < count; next += step)
                part.sampled_granules.push_back(next);
            next -= count;
        }
    }

    bool read_sample(CountedPart& counted) const {
        if (counted.sampled_granules.empty())
            return true;
        const Part part = with_changes(counted);
        PartRows rows(part, table_, ttl_inputs_, DeletedRows::drop);
        for (const size_t granule : counted.sampled_granules) {
            if (rows.position() != part.granule_starts[granule])
                rows.seek(granule);
            const Block block = rows.read(part.granule_rows(granule));
            counted.sampled_expired += std::ranges::count(surviving_rows(*table_, block, overview_.now), 0);
            counted.sampled_rows += block.rows;
        }
        return true;
    }

    /// A part that the sample passed over is taken to be like the others.
    void scale_samples() {
        uint64_t all_rows = 0;
        uint64_t all_expired = 0;
        for (const CountedPart& part : parts_) {
            all_rows += part.sampled_rows;
            all_expired += part.sampled_expired;
        }
        for (CountedPart& part : parts_) {
            const auto [expired, rows] = part.sampled_rows != 0 ? std::pair(part.sampled_expired, part.sampled_rows)
                                                                : std::pair(all_expired, all_rows);
            if (part.is_counted && part.needs_sample && rows != 0)
                part.listed->expired_rows = std::llround(static_cast<double>(part.undeleted_rows()) *
                                                         static_cast<double>(expired) / static_cast<double>(rows));
        }
    }

    TableOverview& overview_;
    const TableChanges& changes_;
    const TableDefinition* table_;
    bool is_in_archive_;
    bool deletes_by_ttl_ = false;
    std::vector<std::string> ttl_inputs_;
    std::vector<CountedPart> parts_;
};

} // namespace

void count_removable_rows(TableOverview& overview, const TableChanges& changes) {
    RowCounter(overview, changes).run();
}

} // namespace parts
