#include "lib/salvage/surviving_rows.h"

#include "lib/check/key_values.h"
#include "lib/check/part_checks.h"

#include <algorithm>

namespace parts {
namespace {

/// The part as it would be had these columns been added to the table later, so that they read as their defaults.
Part with_columns_hidden(const Part& part, const TableDefinition& table, const std::vector<std::string>& hidden) {
    // The definition outlives the view, which does not own it.
    PendingChanges changes = part.pending ? *part.pending : PendingChanges{.table = {TableDefinitionPtr(), &table}};
    if (!part.pending) {
        for (size_t i = 0; i < part.columns->size(); ++i) {
            changes.stored[(*part.columns)[i].name] = i;
            changes.supplied.insert((*part.columns)[i].name);
        }
    }
    for (const std::string& name : hidden) {
        changes.stored.erase(name);
        if (!changes.changed.contains(name))
            changes.supplied.erase(name);
    }
    Part view = part;
    view.pending = std::make_shared<const PendingChanges>(std::move(changes));
    return view;
}

} // namespace

SurvivingRows::SurvivingRows(const Part& part, const TableDefinition& table, std::vector<std::string> names,
                             bool fill_defaults)
    : part_(part), table_(table), fill_defaults_(fill_defaults), has_mask_(has_row_mask(part)),
      vital_{table.engine.sign, table.engine.version, table.engine.is_deleted, std::string(row_exists_column)} {
    for (const KeyDefinition* key : {&table.sorting_key, &table.partition_key})
        for (const NameAndType& column : key->columns)
            vital_.insert(column.name);
    if (has_mask_)
        names.emplace_back(row_exists_column);
    for (const std::string& name : names)
        columns_.push_back({name, ColumnCursor::open(part, &table, name)});
}

std::optional<Block> SurvivingRows::next() {
    while (granule_ < part_.granule_count()) {
        std::optional<Block> block = read_granule(granule_++);
        if (block && block->rows != 0) {
            record_keys(*block);
            return block;
        }
    }
    return std::nullopt;
}

/// Seeks only after a failure, so that a column whose marks are lost still reads up to its first damaged block.
void SurvivingRows::read_column(ReadColumn& column, size_t granule) const {
    column.values = Column(column.cursor->type());
    try {
        if (std::exchange(column.failure, std::nullopt))
            column.cursor->seek(granule);
        column.cursor->read(part_.granule_rows(granule), column.values);
    } catch (const Error& error) {
        if (error.kind != ErrorKind::damaged)
            throw;
        if (const auto stored = stored_position(part_, column.name); stored && !std::exchange(column.is_damaged, true))
            if (Error weighed = weigh_decoding_failure(part_, *stored, error); weighed.kind != ErrorKind::damaged)
                throw std::move(weighed);
        column.failure = error;
    }
}

std::optional<Block> SurvivingRows::read_granule(size_t granule) {
    for_each_piece(part_, columns_.size(), [&](size_t i) { read_column(columns_[i], granule); });
    std::vector<std::string> failed;
    const Error* cause = nullptr;
    for (const ReadColumn& column : columns_) {
        if (column.failure) {
            failed.push_back(column.name);
            cause = cause != nullptr ? cause : &*column.failure;
        }
    }
    if (cause != nullptr) {
        const bool filled = fill_defaults_ && fill_failed_columns(failed, granule);
        record_damage(granule, std::move(failed), filled, *cause);
        if (!filled)
            return std::nullopt;
    }
    Block block{.rows = part_.granule_rows(granule)};
    for (ReadColumn& column : std::span(columns_).first(columns_.size() - (has_mask_ ? 1 : 0)))
        block.add(column.name, std::move(column.values));
    return has_mask_ ? filter_rows(block, columns_.back().values.values<uint8_t>()) : block;
}

bool SurvivingRows::fill_failed_columns(const std::vector<std::string>& failed, size_t granule) {
    if (std::ranges::any_of(failed, [&](const std::string& name) { return vital_.contains(name); }))
        return false;
    const Part view = with_columns_hidden(part_, table_, failed);
    for (ReadColumn& column : columns_) {
        if (!column.failure)
            continue;
        ReadColumn defaults{column.name, ColumnCursor::open(view, &table_, column.name), {}, column.failure};
        read_column(defaults, granule);
        if (defaults.failure)
            return false;
        column.values = std::move(defaults.values);
    }
    return true;
}

void SurvivingRows::record_damage(size_t granule, std::vector<std::string> columns, bool filled, const Error& cause) {
    DamagedRange* last = damage_.empty() ? nullptr : &damage_.back();
    if (last == nullptr || last->end_granule != granule || last->filled != filled ||
        (filled && last->columns != columns))
        return damage_.push_back({granule, granule + 1, std::move(columns), filled, cause, last_key_});
    ++last->end_granule;
    const std::set<std::string> known(last->columns.begin(), last->columns.end());
    std::ranges::copy_if(columns, std::back_inserter(last->columns),
                         [&](const std::string& name) { return !known.contains(name); });
}

void SurvivingRows::record_keys(const Block& block) {
    if (table_.sorting_key.empty())
        return;
    const KeyValues keys = KeyValues::of(table_.sorting_key, block);
    for (; ranges_with_keys_ < damage_.size() && damage_[ranges_with_keys_].end_granule < granule_; ++ranges_with_keys_)
        damage_[ranges_with_keys_].key_after = keys.text(0, table_.context);
    last_key_ = keys.text(block.rows - 1, table_.context);
}

} // namespace parts
