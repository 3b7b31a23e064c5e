#include "lib/build/ttl_ranges.h"

#include "lib/rows/merge/ttl.h"
#include "lib/rows/part_batches.h"

#include <algorithm>

// Must agree with ClickHouse's TTLUpdateInfoAlgorithm.

namespace parts {
namespace {

/// A time of 0 means never, and does not count.
void widen(TtlRange& range, int64_t min, int64_t max) {
    if (min != 0 && (range.min == 0 || min < range.min))
        range.min = min;
    range.max = std::max(range.max, max);
}

bool is_opaque(const ExprPtr& expression) {
    return expression && expression->kind == ExprKind::opaque;
}

/// Whether the range is that of the source's first `rows` rows under today's rule. If those are all, one must set it.
bool records_rows(const TtlRange& range, const Expr& rule, const TableDefinition& table, const Part& source,
                  uint64_t rows) {
    PartBatches batches(source, &table, names_of(required_columns(rule)));
    bool any_expires = false;
    while (batches.position() < std::min(rows, source.rows)) {
        const Buffer<int64_t> times = expiry_times(rule, batches.next().value(), table.context);
        if (!lie_within(times, range))
            return false;
        any_expires = any_expires || std::ranges::any_of(times, [](int64_t time) { return time != 0; });
    }
    return any_expires || range.max == 0 || batches.position() < source.rows;
}

/// Measures `entries`, and writes them with the ranges that the recipe already knows.
class TtlSink final : public PartSink {
public:
    TtlSink(const PartRecipe& recipe, std::vector<TtlEntry> entries, PartFiles& files)
        : recipe_(recipe), files_(files), entries_(std::move(entries)), ranges_(entries_.size()),
          now_(recipe.ttl_applied_at.value_or(0)) {}

    [[nodiscard]] std::vector<NameAndType> columns() const override {
        std::vector<ExprPtr> read;
        for (const TtlEntry& entry : entries_)
            read.insert(read.end(), {entry.expression, entry.where});
        std::erase(read, nullptr);
        return required_columns(read);
    }

    void add(const Block& rows, std::span<const uint32_t> /*granule_starts*/) override {
        for (size_t i = 0; i < entries_.size(); ++i) {
            const TtlEntry& entry = entries_[i];
            // Values that a column's TTL has reset no longer count.
            const bool skips_expired = recipe_.ttl_applied_at && entry.list == &TtlInfo::columns;
            const Buffer<int64_t> times = expiry_times(*entry.expression, rows, recipe_.table.context);
            const Buffer<uint8_t> matches = entry.where ? true_rows(*evaluate(*entry.where, rows)) : Buffer<uint8_t>();
            for (size_t row = 0; row < rows.rows; ++row)
                if ((!entry.where || matches[row] != 0) && !(skips_expired && times[row] <= now_))
                    widen(ranges_[i], times[row], times[row]);
        }
    }

    void finish() override {
        TtlInfo info = recipe_.ttl.value_or(TtlInfo{});
        for (size_t i = 0; i < entries_.size(); ++i) {
            const bool changes_rows =
                entries_[i].list != &TtlInfo::moves && entries_[i].list != &TtlInfo::recompression;
            ranges_[i].finished = recipe_.ttl_applied_at && changes_rows && ranges_[i].max <= now_;
            entries_[i].store(ranges_[i], info);
        }
        if (!info.empty())
            files_.add("ttl.txt", info.serialize());
    }

private:
    const PartRecipe& recipe_;
    PartFiles& files_;
    std::vector<TtlEntry> entries_;
    std::vector<TtlRange> ranges_;
    int64_t now_;
};

} // namespace

SourceTtl::SourceTtl(const TableDefinition& table, const Sources& sources, std::optional<int64_t> applied_at) {
    const std::vector<TtlEntry> entries = ttl_entries(table);
    if (entries.empty())
        return;
    std::vector<TtlRange> united(entries.size(), {.finished = true});
    for (const Part* source : sources) {
        const TtlInfo info = source->read_ttl();
        for (size_t i = 0; i < entries.size() && source->rows != 0; ++i) {
            const TtlRange* range = entries[i].find(info);
            is_complete = is_complete && range != nullptr;
            if (range == nullptr)
                continue;
            widen(united[i], range->min, range->max);
            united[i].finished = united[i].finished && range->finished;
        }
    }
    for (size_t i = 0; i < entries.size(); ++i)
        entries[i].store(united[i], ranges);
    if (!applied_at || !is_complete)
        return;
    // A ttl.txt outlives its rule until MATERIALIZE TTL has run. Where it would take every row, every row is asked.
    const uint64_t rows = has_all_expired(*applied_at) ? UINT64_MAX : 1;
    for (const Part* source : sources) {
        if (source->rows == 0 || source->pending)
            continue;
        const TtlInfo info = source->read_ttl();
        for (const TtlEntry& entry : entries) {
            // The other rules are recorded under their expressions, and a merge leaves reset values out of a range.
            const bool may_be_stale = entry.list == nullptr || (entry.list == &TtlInfo::columns &&
                                                                source->name.level == 0 && source->name.mutation == 0);
            if (may_be_stale && entry.expression->type && entry.expression->deterministic)
                is_complete = is_complete && records_rows(*entry.find(info), *entry.expression, table, *source, rows);
        }
        source->drop_cache();
    }
}

bool SourceTtl::is_due(int64_t now) const {
    const auto passed = [now](const TtlRange& range) { return !range.finished && range.min != 0 && range.min <= now; };
    return !is_complete || (ranges.table && passed(*ranges.table)) || std::ranges::any_of(ranges.columns, passed) ||
           std::ranges::any_of(ranges.rows_where, passed) || std::ranges::any_of(ranges.group_by, passed);
}

bool SourceTtl::has_all_expired(int64_t now) const {
    return is_complete && ranges.table && ranges.table->max != 0 && ranges.table->max <= now;
}

const CodecChain* SourceTtl::recompression(const TableDefinition& table, int64_t now) const {
    const CodecChain* latest = nullptr;
    int64_t latest_time = 0;
    for (const TtlRule& rule : table.ttl) {
        const auto range = std::ranges::find(ranges.recompression, rule.text, &TtlRange::key);
        if (is_complete && rule.action == TtlAction::recompress && range != ranges.recompression.end() &&
            range->max <= now && range->max > latest_time) {
            latest = &rule.codec;
            latest_time = range->max;
        }
    }
    return latest;
}

void add_ttl_sinks(const PartRecipe& recipe, PartFiles& files, Sinks& sinks) {
    std::vector<TtlEntry> entries = recipe.ttl ? std::vector<TtlEntry>() : ttl_entries(recipe.table);
    const auto is_unknown = [](const TtlEntry& entry) { return is_opaque(entry.expression) || is_opaque(entry.where); };
    if (recipe.ttl ? !recipe.ttl->empty() : !entries.empty() && std::ranges::none_of(entries, is_unknown))
        sinks.push_back(std::make_unique<TtlSink>(recipe, std::move(entries), files));
}

} // namespace parts
