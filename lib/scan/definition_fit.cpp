#include "lib/scan/definition_fit.h"

#include "formats/base/quoting.h"
#include "formats/base/try_or.h"
#include "formats/base/workers.h"
#include "lib/expr/zone_use.h"
#include "lib/rows/part_batches.h"
#include "lib/rows/sort/key_order.h"
#include "lib/scan/definition_difference.h"
#include "lib/wording/wording.h"

#include <fmt/core.h>

#include <algorithm>

namespace parts {
namespace {

Error misfit(const Contradiction& found) {
    return Error::refused("the definition is not the one that this part was written with: " + found.what,
                          std::string(compare_schema_remedy))
        .in(found.part->directory);
}

/// The first rows of the granules are the same in either direction.
bool index_is_in_order(const TableDefinition& table, const Part& part) {
    const std::vector<Column> index = part.read_primary_index(table.primary_key.types());
    Key key;
    for (size_t i = 0; i < index.size(); ++i)
        key.push_back({&index[i], table.primary_key.descending[i]});
    for (size_t mark = 1; mark < part.mark_count(); ++mark)
        if (compare_keys(key, mark - 1, key, mark) > 0)
            return false;
    return true;
}

/// Whether a sound partition.dat holds values of the key's types.
bool partition_parses(const TableDefinition& table, const Part& part) {
    static_cast<void>(part.read("partition.dat"));
    return try_or([&] { return !part.read_partition(table.partition_key.types()).empty(); }, false);
}

void require_files_fit(const TableDefinition& table, const Part& part) try {
    const auto has_types = [](const KeyDefinition& key) {
        return std::ranges::all_of(key.expressions, [](const ExprPtr& element) { return element->type != nullptr; });
    };
    if (!has_types(table.primary_key))
        return;
    require_matching_keys(table, part);
    if (!merges_change(table, table.primary_key.columns) && !index_is_in_order(table, part))
        throw misfit({&part, "its primary index is not in the order of the key"});
    if (part.name.is_date_named() || table.partition_key.empty())
        return;
    for (const NameAndType& column : table.partition_key.columns)
        if (!part.find_min_max(column.name))
            throw misfit({&part, "it is not partitioned by " + quote_name_if_needed(column.name)});
    if (has_types(table.partition_key) && !partition_parses(table, part))
        throw misfit({&part, "its partition has another type"});
} catch (const Error& error) {
    // A fault of the part is for the work itself to report.
    if (error.kind != ErrorKind::damaged && error.kind != ErrorKind::unreadable)
        throw;
}

void require_fit(const TableDefinition& table, SourceSpan parts, bool knows_zone) {
    for (const Part* part : parts)
        require_files_fit(table, *part);
    const PartEvidence evidence(table, parts,
                                [&](const ExprPtr& one) { return knows_zone || !depends_on_server_zone(*one); });
    if (const std::optional<Contradiction> found = evidence.against_keys())
        throw misfit(*found);
    if (const std::optional<Contradiction> found = evidence.against_skip_indexes())
        throw misfit(*found);
}

/// Of the selected parts, those that load and have rows. None unless the definition is in doubt.
std::vector<Part> load_sample(const TableSnapshot& table) {
    std::vector<Part> sample;
    if (!table.definition || table.definition->is_confirmed || !table.projection.empty())
        return sample;
    for (const PartPlace& place : spread_sample(table.selected_places()))
        for (Part& part : try_or([&] { return table.load({&place, 1}); }, std::vector<Part>()))
            if (part.rows != 0 && !part.name.is_patch())
                sample.push_back(std::move(part));
    return sample;
}

std::vector<const Part*> pointers_to(const std::vector<Part>& parts) {
    std::vector<const Part*> pointers;
    pointers.reserve(parts.size());
    for (const Part& part : parts)
        pointers.push_back(&part);
    return pointers;
}

/// The most rows of one key that the engine's rule leaves. 0 for no limit.
size_t rows_left_of_a_key(Engine engine) {
    if (engine == Engine::ordinary || engine == Engine::versioned_collapsing || engine == Engine::graphite)
        return 0;
    return engine == Engine::collapsing ? 2 : 1;
}

/// The first row that has the key of the `limit` rows before it.
std::optional<uint64_t> find_repeated_key(const Part& source, const TableDefinition& table, size_t limit) {
    PartBatches batches(source, &table, names_of(table.sorting_key.columns));
    std::vector<ColumnPtr> before;
    Key last;
    size_t last_row = 0;
    size_t repeats = 0;
    while (const std::optional<Block> block = batches.next()) {
        std::vector<ColumnPtr> values;
        Key key;
        for (const ExprPtr& element : table.sorting_key.expressions)
            key.push_back({values.emplace_back(evaluate(*element, *block)).get()});
        const uint64_t first = batches.position() - block->rows;
        for (size_t row = 0; row < block->rows; ++row) {
            const bool repeated = row != 0 ? compare_keys(key, row - 1, key, row) == 0
                                           : first != 0 && compare_keys(last, last_row, key, 0) == 0;
            repeats = repeated ? repeats + 1 : 0;
            if (repeats == limit)
                return first + row;
        }
        before = std::move(values);
        last = std::move(key);
        last_row = block->rows - 1;
    }
    return std::nullopt;
}

} // namespace

void require_same_as_server(const TableSnapshot& table, Reliance reliance) {
    if (!table.server_definition)
        return;
    const std::string difference = first_difference(table.require_definition(), *table.server_definition, reliance);
    if (!difference.empty())
        throw Error::refused(
            fmt::format("{} is not that of the server's own definition, {}", difference,
                        table.server_definition_file.path),
            "leave out --schema; if the parts are from before a change to the table, add --trust-schema")
            .in(table.definition_file.path);
}

void require_fit_with_parts(const TableSnapshot& table, SourceSpan parts) {
    std::vector<const Part*> sample;
    std::ranges::copy_if(parts, std::back_inserter(sample),
                         [](const Part* part) { return part->rows != 0 && part->has_hashes; });
    if (sample.empty() || table.require_definition().is_confirmed)
        return;
    const TableDefinition& definition = *table.definition;
    sample = spread_sample(sample);
    // A zone from the command line may be meant for printing.
    const bool knows_zone = table.zone_source == ZoneSource::configured;
    require_fit(definition, sample, knows_zone);
    for (const ProjectionDefinition& projection : definition.projections) {
        const TableDefinition& own = *projection.table;
        const std::optional<Part> stored = try_or(
            [&] { return sample.back()->load_projection_if_whole(projection.name, own.settings.index_granularity); },
            std::optional<Part>());
        if (stored && stored->rows != 0 && !projection.obstacle &&
            are_stored_as_declared(*stored, own.primary_key.columns))
            require_fit(own, std::array{&*stored}, knows_zone);
    }
}

void require_fitting_definition(const TableSnapshot& table, Reliance reliance) {
    require_same_as_server(table, reliance);
    if (reliance.keys)
        require_fit_with_parts(table, pointers_to(load_sample(table)));
}

void require_fit_with_some_part(const TableSnapshot& table) {
    require_same_as_server(table, Reliance::on_everything());
    std::optional<Error> refusal;
    for (const Part& part : load_sample(table)) {
        try {
            return require_fit_with_parts(table, std::array{&part});
        } catch (const Error& error) {
            refusal = error;
        }
    }
    if (refusal)
        throw Error(*refusal);
}

void require_matching_keys(const TableDefinition& table, const Part& source) {
    const auto mismatch = [&](const std::string& what) {
        return Error::refused("the definition's " + what + " is not the one that this part was written with",
                              "give the table's own definition with --schema")
            .in(source.directory);
    };
    if (!source.name.is_date_named() && table.partition_key.empty() == source.has_file("partition.dat"))
        throw mismatch("PARTITION BY");
    if (source.rows == 0)
        return;
    if (table.primary_key.empty() == source.has_primary_index())
        throw mismatch("primary key");
    if (table.primary_key.empty())
        return;
    // A sound file that does not parse was written for other key types.
    static_cast<void>(source.read(source.primary_index_file()));
    const std::vector<TypePtr> types = table.primary_key.types();
    try {
        static_cast<void>(source.read_primary_index(types));
    } catch (const Error& error) {
        if (error.kind != ErrorKind::damaged)
            throw;
        throw mismatch("primary key");
    }
}

void require_no_column_left_out(const TableDefinition& table, const Part& part) {
    if (table.is_confirmed)
        return;
    if (const std::vector<std::string> names = undeclared_columns(part, table); !names.empty())
        throw Error::refused("the part stores " + join_first(names) + ", which the definition lacks",
                             "choose columns with --columns, or " + std::string(compare_schema_remedy))
            .in(part.directory);
}

void require_signs_of_folding(const TableSnapshot& table, SourceSpan sources) {
    const TableDefinition& definition = table.require_definition();
    if (definition.is_confirmed || definition.engine.kind == Engine::ordinary)
        return;
    const auto doubt = [&](const std::string& sign) {
        return Error::refused(sign + ": the table may have another engine or a longer ORDER BY, and rows that differ "
                                     "would then be folded",
                              std::string(compare_schema_remedy))
            .in(table.definition_file.path);
    };
    // A server that lists substreams also gives level 1 to an insert that went through the engine's rule.
    const auto is_unfolded = [](const Part* source) { return source->name.level == 0 && source->substreams; };
    if (!sources.empty() && std::ranges::all_of(sources, is_unfolded))
        throw doubt("no part has been through the rule of " + definition.engine.name);
    const size_t limit = rows_left_of_a_key(definition.engine.kind);
    std::vector<std::optional<uint64_t>> repeated(limit == 0 ? 0 : sources.size());
    parallel_for(repeated.size(), [&](size_t i) { repeated[i] = find_repeated_key(*sources[i], definition, limit); });
    for (size_t i = 0; i < repeated.size(); ++i)
        if (const std::optional<uint64_t> row = repeated[i])
            throw doubt(fmt::format("row {} of part {} repeats a sorting key, which {} does not leave", *row,
                                    sources[i]->name.to_string(), definition.engine.name));
}

} // namespace parts
