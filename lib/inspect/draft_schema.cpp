#include "lib/inspect/draft_schema.h"

#include "formats/base/quoting.h"
#include "lib/inspect/key_guess.h"
#include "lib/sql/parser.h"
#include "lib/wording/wording.h"

#include <algorithm>
#include <set>

namespace parts {
namespace {

using DraftParts = std::vector<const SeenPart*>;

/// The sound active parts, the newest data first.
DraftParts parts_for_draft(const TableOverview& overview) {
    DraftParts chosen;
    for (const ListedPart& listed : overview.parts)
        if (listed.active && listed.seen.has_shape && !listed.found.place.name.is_patch())
            chosen.push_back(&listed.seen);
    if (chosen.empty())
        throw Error::damaged("no part can be read, so there is nothing to draft a definition from",
                             "run parts check on the table")
            .in(overview.table.directory);
    std::ranges::stable_sort(chosen, std::greater(), [](const SeenPart* seen) {
        return std::max(seen->part.name.max_block, seen->part.name.mutation);
    });
    return chosen;
}

std::string key_clause(const std::vector<std::string>& elements) {
    return elements.size() == 1 ? elements.front() : (elements.empty() ? "tuple(" : "(") + join(elements) + ')';
}

/// The part whose index says the most.
const Part& part_with_most_rows(const DraftParts& candidates) {
    return (*std::ranges::max_element(candidates, {}, [](const SeenPart* seen) { return seen->part.rows; }))->part;
}

std::vector<std::string> draft_columns(const DraftParts& chosen) {
    std::vector<std::string> lines;
    std::set<std::string> names;
    std::set<const ColumnList*> lists;
    for (const SeenPart* seen : chosen)
        if (lists.insert(seen->part.columns.get()).second)
            for (const NameAndType& column : *seen->part.columns)
                if (!hidden_column_type(column.name) && names.insert(column.name).second)
                    lines.push_back(quote(column.name, '`') + ' ' + column.type->name);
    return lines;
}

/// A projection names its columns by their expressions, except those that are the parent's own.
std::optional<std::string> projected_expression(const std::string& name, const ColumnList& parent) {
    if (name == parent_offset_column)
        return std::string(part_offset_column);
    if (parent.find(name) || hidden_column_type(name))
        return quote_name_if_needed(name);
    try {
        return formatted_text(*parse_expression(name));
    } catch (const Error& error) {
        if (error.kind != ErrorKind::usage && error.kind != ErrorKind::refused)
            throw;
        return std::nullopt;
    }
}

std::optional<std::string> draft_projection_query(const Part& parent, const Part& projection,
                                                  const ExprContext& context) {
    std::vector<std::string> selected;
    std::vector<std::string> keys;
    for (const NameAndType& column : *projection.columns) {
        const auto expression = projected_expression(column.name, *parent.columns);
        if (!expression)
            return std::nullopt;
        selected.push_back(*expression);
        if (column.type->id != TypeId::AggregateFunction || parent.columns->find(column.name))
            keys.push_back(*expression);
    }
    const std::string select = "SELECT " + join(selected);
    if (keys.size() < selected.size())
        return keys.empty() ? select : select + " GROUP BY " + join(keys);
    const auto order = guess_primary_key(projection, context);
    return order && !order->empty() ? std::optional(select + " ORDER BY " + key_clause(*order)) : std::nullopt;
}

/// Adds a line for each projection that can be guessed, and a remark for each other.
void draft_projections(const DraftParts& chosen, const ExprContext& context, std::vector<std::string>& lines,
                       std::vector<std::string>& remarks) {
    std::map<std::string, const SeenPart*> holders;
    for (const SeenPart* seen : chosen)
        for (const SeenPart& projection : seen->projections)
            if (!projection.fault)
                if (auto& holder = holders[projection.part.projection]; !holder || holder->part.rows < seen->part.rows)
                    holder = seen;
    for (const auto& [name, holder] : holders) {
        if (const auto query = draft_projection_query(holder->part, holder->find_projection(name)->part, context))
            lines.push_back("-- GUESSED from its stored columns; a WHERE leaves no trace\n    PROJECTION " +
                            quote_name_if_needed(name) + " (" + *query + ')');
        else
            remarks.push_back("UNKNOWN: the query of projection " + quote(name));
    }
}

void remark_on_files(const DraftParts& chosen, std::vector<std::string>& remarks) {
    constexpr std::string_view index_prefix = "skp_idx_";
    std::set<std::string> found;
    for (const SeenPart* seen : chosen) {
        for (const FileChecksum& file : seen->part.checksums.files()) {
            if (file.name == "ttl.txt")
                found.insert("UNKNOWN: the TTL rules that ttl.txt records");
            else if (file.name.starts_with(index_prefix) &&
                     (file.name.ends_with(".idx") || file.name.ends_with(".idx2")))
                found.insert("UNKNOWN: the expression and type of index " +
                             quote(unescape_file_name(
                                 file.name.substr(index_prefix.size(), file.name.find('.') - index_prefix.size()))));
        }
    }
    remarks.insert(remarks.end(), found.begin(), found.end());
}

std::string draft_partition_by(const DraftParts& chosen, const ExprContext& context) {
    constexpr size_t most_samples = 32;
    std::vector<const Part*> samples;
    std::set<std::string> partitions;
    for (const SeenPart* seen : chosen)
        if (seen->part.rows != 0 && samples.size() < most_samples &&
            partitions.insert(seen->part.name.partition).second)
            samples.push_back(&seen->part);
    if (samples.empty() ||
        (samples.front()->checksums.find("partition.dat") == nullptr && !samples.front()->name.is_date_named()))
        return {};
    if (const auto key = guess_partition_key(samples, context))
        return "PARTITION BY " + key_clause(*key) + " -- GUESSED: it gives the parts' partition ids\n";
    std::vector<std::string> names;
    for (const NameAndType& column : partition_columns(*samples.front()))
        names.push_back(quote(column.name, '`'));
    return "-- UNKNOWN: PARTITION BY, an expression of " + (names.empty() ? "a date" : join(names)) + '\n';
}

std::string draft_order_by(const Part& part, const ExprContext& context) {
    const auto key = guess_primary_key(part, context);
    if (!key)
        return "ORDER BY tuple() -- UNKNOWN: the parts have a key, which must go here\n";
    return "ORDER BY " + key_clause(*key) +
           (key->empty() ? " -- GUESSED: the parts have no primary index\n"
                         : " -- GUESSED from the primary index; the sorting key may be longer\n");
}

/// States show their engine. Other engines leave no trace but the customary names of their columns.
std::string draft_engine(const Part& part, std::vector<std::string>& remarks) {
    std::vector<std::string> states;
    for (const NameAndType& column : *part.columns) {
        const std::string name = quote(column.name, '`');
        if (column.type->aggregate)
            states.push_back(name);
        else if (column.type->id == TypeId::Int8 && (column.name.ends_with("sign") || column.name.ends_with("Sign")))
            remarks.push_back("Column " + quote(column.name) + " suggests a CollapsingMergeTree.");
        else if (column.type->is_integer() && (column.name.ends_with("version") || column.name == "is_deleted"))
            remarks.push_back("Column " + quote(column.name) + " suggests a ReplacingMergeTree.");
    }
    if (states.empty())
        return "ENGINE = MergeTree -- GUESSED: parts do not record their engine\n";
    return "ENGINE = AggregatingMergeTree -- GUESSED from the states in " + join_first(states, 3) +
           "; it folds rows with equal keys\n";
}

/// The commonest size of a granule that is not the last.
uint64_t usual_granule_rows(const Part& part) {
    std::map<uint64_t, size_t> counts;
    for (size_t granule = 0; granule + 1 < part.granule_count(); ++granule)
        ++counts[part.granule_rows(granule)];
    return counts.empty() ? 0
                          : std::ranges::max_element(counts, {}, [](const auto& item) { return item.second; })->first;
}

std::string draft_table_name(const FoundTable& table) {
    const size_t dot = table.name.find('.');
    if (dot == std::string::npos || dot == 0)
        return quote_name_if_needed(table.name);
    return quote_name_if_needed(table.name.substr(0, dot)) + '.' + quote_name_if_needed(table.name.substr(dot + 1));
}

} // namespace

std::string draft_schema(const TableOverview& overview, const ExprContext& context) {
    const DraftParts chosen = parts_for_draft(overview);
    const Part& largest = part_with_most_rows(chosen);
    std::vector<std::string> lines = draft_columns(chosen);
    std::vector<std::string> remarks = {"A draft. Parts record names and types, but no defaults, codecs or settings."};
    draft_projections(chosen, context, lines, remarks);
    remark_on_files(chosen, remarks);
    const std::string engine = draft_engine(chosen.front()->part, remarks);

    std::string sql = "-- " + join(remarks, "\n-- ") + "\nCREATE TABLE " + draft_table_name(overview.table) +
                      "\n(\n    " + join(lines, ",\n    ") + "\n)\n" + engine + draft_partition_by(chosen, context) +
                      draft_order_by(largest, context);
    std::vector<std::string> settings;
    if (const uint64_t rows = usual_granule_rows(largest); rows != 0)
        settings.push_back("index_granularity = " + std::to_string(rows));
    if (!largest.mark_format.has_row_counts())
        settings.emplace_back("index_granularity_bytes = 0");
    if (std::ranges::any_of(*largest.columns,
                            [](const NameAndType& c) { return contains_type(*c.type, TypeId::Nullable); }))
        settings.emplace_back("allow_nullable_key = 1");
    if (!settings.empty())
        sql += "SETTINGS " + join(settings) + " -- GUESSED\n";
    return sql + ";\n";
}

} // namespace parts
