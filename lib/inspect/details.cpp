#include "lib/inspect/details.h"

#include "formats/base/quoting.h"
#include "formats/base/try_or.h"
#include "lib/expr/value_text.h"
#include "lib/wording/wording.h"

#include <algorithm>
#include <map>

namespace parts {
namespace {

std::string ttl_action_text(const TtlClause& rule) {
    switch (rule.action) {
    case TtlAction::recompress: return " RECOMPRESS CODEC(" + rule.codec + ')';
    case TtlAction::move_to_disk: return " TO DISK " + quote(rule.destination);
    case TtlAction::move_to_volume: return " TO VOLUME " + quote(rule.destination);
    case TtlAction::group_by: return " GROUP BY " + key_text({.syntax = rule.group_by});
    default: return {};
    }
}

} // namespace

std::vector<ColumnSize> column_sizes(const SeenPart& seen) {
    const std::vector<ColumnSize> empty = empty_column_sizes(seen.part);
    return seen.has_shape ? try_or([&] { return column_sizes(seen.part); }, empty) : empty;
}

std::vector<ColumnSize> column_sizes(const TableOverview& overview) {
    std::vector<ColumnSize> totals;
    std::map<std::pair<std::string, std::string>, size_t> positions;
    for (const ListedPart& listed : overview.parts) {
        if (!listed.active || listed.found.place.name.is_patch())
            continue;
        for (const ColumnSize& size : column_sizes(listed.seen)) {
            const auto [at, is_new] = positions.try_emplace({size.column.name, size.column.type->name}, totals.size());
            ColumnSize& total = is_new ? totals.emplace_back(ColumnSize{size.column}) : totals[at->second];
            total.add(size);
        }
    }
    std::ranges::stable_sort(totals, std::greater(), &ColumnSize::compressed);
    return totals;
}

std::string key_text(const KeyDefinition& key) {
    std::vector<std::string> elements;
    elements.reserve(key.syntax.size());
    for (size_t i = 0; i < key.syntax.size(); ++i)
        elements.push_back(formatted_text(*key.syntax[i]) +
                           (i < key.descending.size() && key.descending[i] ? " DESC" : ""));
    return join(elements);
}

TableClauses clauses_of(const TableDefinition& table) {
    TableClauses clauses{key_text(table.partition_key), key_text(table.sorting_key), key_text(table.primary_key)};
    for (const TtlClause& rule : table.syntax.ttl)
        clauses.ttl.push_back(formatted_text(*rule.expression) + ttl_action_text(rule) +
                              (rule.where ? " WHERE " + formatted_text(*rule.where) : ""));
    for (const ColumnClause& column : table.syntax.columns)
        if (column.ttl)
            clauses.ttl.push_back(formatted_text(*column.ttl) + " for column " + quote_name_if_needed(column.name));
    return clauses;
}

std::vector<FileChecksum> files_of(const Part& part) {
    const auto with_unlisted = [&] {
        std::vector<FileChecksum> files = part.checksums.files();
        for (const DirectoryEntry& entry : part.storage.list(part.directory))
            if (!entry.is_directory && part.checksums.find(entry.name) == nullptr)
                files.push_back(
                    {.name = entry.name, .size = part.storage.file_size(part.path_of(entry.name)).value_or(0)});
        return files;
    };
    return try_or(with_unlisted, part.checksums.files());
}

std::vector<std::vector<std::string>> mark_keys(const SeenPart& seen, const TableDefinition* table) {
    if (table == nullptr || table->primary_key.empty() || !seen.has_shape || seen.part.name.is_patch())
        return {};
    const std::vector<Column> index =
        try_or([&] { return seen.part.read_primary_index(table->primary_key.types()); }, std::vector<Column>());
    std::vector<std::vector<std::string>> keys(index.empty() ? 0 : seen.part.mark_count());
    for (const Column& element : index) {
        const Column texts = column_texts(element, TextStyle::quoted, table->context);
        for (size_t mark = 0; mark < keys.size(); ++mark)
            keys[mark].emplace_back(texts.bytes_at(mark));
    }
    return keys;
}

} // namespace parts
