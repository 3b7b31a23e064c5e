#include "lib/scan/part_evidence.h"

#include "formats/base/quoting.h"
#include "formats/base/try_or.h"
#include "lib/expr/value_text.h"
#include "lib/expr/zone_use.h"
#include "lib/index/skip_index.h"
#include "lib/rows/merge/ttl.h"
#include "lib/rows/part_batches.h"

#include <fmt/core.h>

#include <algorithm>

namespace parts {
namespace {

constexpr size_t sampled_granules = 128;
constexpr uint64_t sampled_index_rows = 1 << 18;
constexpr size_t sampled_ttl_rows = 8192;

bool is_computable(const KeyDefinition& key) {
    return !key.empty() &&
           std::ranges::all_of(key.expressions, [](const ExprPtr& one) { return one->type != nullptr; });
}

/// The rows at some of a part's marks. The final mark stands for the last row.
Block rows_at_marks(const Part& part, const TableDefinition& table, const KeyDefinition& key,
                    std::span<const uint32_t> marks) {
    PartRows reader(part, &table, names_of(key.columns));
    std::vector<BlockRange> rows;
    for (const size_t mark : marks) {
        const bool is_final = mark == part.granule_count();
        reader.seek(is_final ? mark - 1 : mark);
        const Block read = reader.read(is_final ? part.granule_rows(mark - 1) : 1);
        rows.push_back({read, read.rows - 1, read.rows});
    }
    return join_ranges(std::move(rows));
}

/// Its cause, if the first granules of the index do not fit the rows.
std::optional<std::string> skip_index_fault(const Part& part, const TableDefinition& table,
                                            const SkipIndexDefinition& index, uint64_t rows) {
    const std::optional<std::string> file = part.find_skip_index(index.name);
    if (!file || !skip_index_obstacle(index).empty() || !are_stored_as_declared(part, index.key.columns))
        return std::nullopt;
    const std::shared_ptr<const SkipIndex> bound = SkipIndex::bind(index);
    PartBatches batches(part, &table, names_of(index.key.columns));
    std::unique_ptr<SkipIndexVerifier> verifier;
    while (batches.position() < std::min(rows, part.rows)) {
        const Block block = batches.next().value();
        try {
            if (!verifier)
                verifier = bound->open_verifier(part);
            verifier->add(block);
            if (batches.position() == part.rows)
                verifier->finish();
        } catch (const Error& error) {
            if (error.kind != ErrorKind::damaged)
                throw;
            // These throw if the index is damaged, rather than different.
            static_cast<void>(part.read(*file));
            static_cast<void>(part.read_marks(file->substr(0, file->rfind('.'))));
            return error.cause;
        }
    }
    return std::nullopt;
}

} // namespace

PartEvidence::PartEvidence(const TableDefinition& table, SourceSpan parts,
                           std::function<bool(const ExprPtr&)> is_in_doubt)
    : table_(table), is_in_doubt_(std::move(is_in_doubt)) {
    std::ranges::copy_if(parts, std::back_inserter(sample_),
                         [](const Part* part) { return part->rows != 0 && part->has_hashes; });
    sample_ = spread_sample(sample_);
    for (const Part* part : sample_) {
        try_or([&] { return add_key_entries(*part, sampled_granules / sample_.size()), true; }, false);
        try_or([&] { return add_ttl_bounds(*part), true; }, false);
        part->drop_cache();
    }
}

void PartEvidence::add_key_entries(const Part& part, size_t granules) {
    std::vector<uint32_t> marks;
    for (uint32_t granule = 0; granule < part.granule_count(); ++granule)
        if (part.granule_rows(granule) != 0)
            marks.push_back(granule);
    const bool ends_with_rows = !marks.empty() && marks.back() + 1 == part.granule_count();
    marks = spread_sample(marks, granules);
    if (part.has_final_mark && ends_with_rows)
        marks.push_back(static_cast<uint32_t>(part.granule_count()));
    const auto is_wanted = [&](const ExprPtr& element) {
        return element->deterministic && is_in_doubt_(element) && !merges_change(table_, required_columns(*element));
    };

    if (const KeyDefinition& key = table_.partition_key;
        is_computable(key) && std::ranges::any_of(key.expressions, is_wanted)) {
        const std::vector<Column> value = part.read_partition(key.types());
        const auto add = [&](size_t i, const Block& rows) {
            entries_.push_back({&part, "partition", key.expressions[i], rows, repeat(value[i], 0, rows.rows)});
        };
        // The least and the greatest value are the nearest to the next partition.
        for (size_t i = 0; i < key.size(); ++i) {
            const std::vector<NameAndType> read = required_columns(*key.expressions[i]);
            if (!is_wanted(key.expressions[i]) || read.size() != 1 || read[0].type->layout != Layout::fixed ||
                read[0].type->is_float())
                continue;
            if (std::optional<Column> ends = part.read_min_max(read[0]))
                add(i, {2, {read[0].name}, {std::make_shared<const Column>(std::move(*ends))}});
        }
        const Block rows = rows_at_marks(part, table_, key, marks);
        for (size_t i = 0; i < key.size(); ++i)
            if (is_wanted(key.expressions[i]))
                add(i, rows);
    }
    if (const KeyDefinition& key = table_.primary_key;
        is_computable(key) && std::ranges::any_of(key.expressions, is_wanted)) {
        const std::vector<Column> index = part.read_primary_index(key.types());
        const Block rows = rows_at_marks(part, table_, key, marks);
        for (size_t i = 0; i < key.size(); ++i)
            if (is_wanted(key.expressions[i]))
                entries_.push_back({&part, "primary index", key.expressions[i], rows, take(index[i], marks)});
    }
}

void PartEvidence::add_ttl_bounds(const Part& part) {
    const TtlInfo recorded = part.read_ttl();
    for (const TtlEntry& entry : ttl_entries(table_)) {
        const TtlRange* range = entry.find(recorded);
        if (range == nullptr || entry.where || !entry.expression->type || part.pending)
            continue;
        const ExprPtr moment = expiry_moment(entry.expression, table_.context);
        if (!is_in_doubt_(moment))
            continue;
        Block rows = PartRows(part, &table_, names_of(required_columns(*moment))).read(sampled_ttl_rows);
        if (lie_within(expiry_times(*moment, rows, table_.context), *range))
            ttl_bounds_.push_back({moment, std::move(rows), *range});
    }
}

ExprPtr PartEvidence::in_zone(const ExprPtr& expression, const std::string& zone) const {
    return zone.empty() ? expression : in_other_zone(expression, table_.context, zone);
}

std::optional<Contradiction> PartEvidence::against_keys(const std::string& zone) const {
    for (const auto& [part, label, element, rows, stored] : entries_) {
        const ExprPtr moved = in_zone(element, zone);
        const ColumnPtr values = moved ? evaluate(*moved, rows) : nullptr;
        const auto text = [&](const Column& column, size_t row) {
            return format_value(column, row, TextStyle::quoted, table_.context);
        };
        for (size_t row = 0; values && row < rows.rows; ++row)
            if (compare_rows(*values, row, stored, row) != 0)
                return Contradiction{part, fmt::format("its {} has {} where {} gives {}", label, text(stored, row),
                                                       element->name, text(*values, row))};
    }
    return std::nullopt;
}

std::optional<Contradiction> PartEvidence::against_skip_indexes(const std::string& zone) const {
    for (SkipIndexDefinition index : table_.indexes) {
        if (!is_computable(index.key) || std::ranges::none_of(index.key.expressions, is_in_doubt_))
            continue;
        for (ExprPtr& element : index.key.expressions)
            element = in_zone(element, zone);
        if (std::ranges::count(index.key.expressions, nullptr) != 0)
            continue;
        for (const Part* part : sample_) {
            const auto verify = [&] {
                return skip_index_fault(*part, table_, index, sampled_index_rows / sample_.size());
            };
            if (const std::optional<std::string> fault = try_or(verify, std::optional<std::string>()))
                return Contradiction{part, "its index " + quote_name_if_needed(index.name) + ' ' + *fault};
        }
    }
    return std::nullopt;
}

bool PartEvidence::ttl_rules_out(const std::string& zone) const {
    return std::ranges::any_of(ttl_bounds_, [&](const TtlBounds& bounds) {
        const ExprPtr moved = in_zone(bounds.expression, zone);
        return moved && !lie_within(expiry_times(*moved, bounds.rows, table_.context), bounds.range);
    });
}

} // namespace parts
