#include "lib/install/assumptions.h"

#include "formats/base/quoting.h"
#include "formats/base/workers.h"
#include "lib/expr/time_zone.h"
#include "lib/expr/value_text.h"
#include "lib/expr/zone_use.h"
#include "lib/index/skip_index.h"
#include "lib/rows/merge/ttl.h"
#include "lib/rows/part_batches.h"
#include "lib/rows/sort/key_order.h"
#include "lib/wording/wording.h"

#include <fmt/core.h>

#include <algorithm>

namespace parts {
namespace {

constexpr size_t sampled_sources = 16;
constexpr size_t sampled_granules = 128;
constexpr uint64_t sampled_index_rows = 1 << 18;
constexpr size_t sampled_ttl_rows = 1024;

/// Sources that have rows, spread evenly.
std::vector<const Part*> sample_of(SourceSpan sources) {
    std::vector<const Part*> all;
    std::ranges::copy_if(sources, std::back_inserter(all), [](const Part* source) { return source->rows != 0; });
    std::vector<const Part*> sample(std::min(all.size(), sampled_sources));
    for (size_t i = 0; i < sample.size(); ++i)
        sample[i] = all[i * all.size() / sample.size()];
    return sample;
}

bool is_computable(const KeyDefinition& key) {
    return !key.empty() && std::ranges::none_of(key.expressions, [](const ExprPtr& one) { return !one->type; });
}

Error disagreement(const TableSnapshot& table, const Part& source, bool by_zone, const std::string& what) {
    if (!by_zone)
        return Error::refused("the definition is not the one that this part was written with: " + what,
                              "give the table's own definition with --schema")
            .in(source.directory);
    return Error::refused(fmt::format("the time zone {} is not the one that this part was written in: {}",
                                      TimeZone::name_of(table.context), what),
                          "name the server's with --timezone; SELECT timezone() shows it")
        .in(source.directory);
}

/// Holds the first row of some granules against stored values of a key: a row for each mark, or one for all.
void compare_first_rows(const TableSnapshot& table, const Part& source, const KeyDefinition& key,
                        const std::vector<Column>& stored, size_t granules, const std::string& label) {
    PartRows rows(source, table.definition.get(), names_of(key.columns));
    granules = std::min(granules, source.granule_count());
    for (size_t i = 0; i < granules; ++i) {
        const size_t granule = i * source.granule_count() / granules;
        rows.seek(granule);
        const Block first = rows.read(1);
        for (size_t element = 0; element < key.size() && first.rows != 0; ++element) {
            const ColumnPtr value = evaluate(*key.expressions[element], first);
            const size_t entry = stored[element].size() == 1 ? 0 : granule;
            if (compare_rows(*value, 0, stored[element], entry) != 0)
                throw disagreement(table, source, depends_on_server_zone(*key.expressions[element]),
                                   fmt::format("its {} has {} where {} gives {}", label,
                                               format_value(stored[element], entry, TextStyle::quoted, table.context),
                                               key.expressions[element]->name,
                                               format_value(*value, 0, TextStyle::quoted, table.context)));
        }
    }
}

/// The most rows of one key that the engine's rule leaves. 0 for no limit.
size_t rows_left_of_a_key(Engine engine) {
    if (engine == Engine::ordinary || engine == Engine::versioned_collapsing)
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

std::vector<std::string> uses_of_zone(const TableDefinition& table, SourceSpan sources) {
    std::vector<std::string> uses;
    const auto note = [&](const std::string& what, const std::vector<ExprPtr>& expressions) {
        if (any_depends_on_server_zone(expressions) && std::ranges::count(uses, what) == 0)
            uses.push_back(what);
    };
    note("the sorting key", table.sorting_key.expressions);
    for (const SkipIndexDefinition& index : table.indexes)
        note("index " + quote_name_if_needed(index.name), index.key.expressions);
    for (const ProjectionDefinition& projection : table.projections) {
        const std::string what = "projection " + quote_name_if_needed(projection.name);
        note(what, projection.values);
        note(what, {projection.where});
        note(what, projection.table->sorting_key.expressions);
        for (const AggregateCall& aggregate : projection.aggregates)
            note(what, aggregate.arguments);
    }
    for (const TtlRule& rule : table.ttl)
        note("the TTL", {rule.expression, rule.where});
    for (const ColumnDefinition& column : table.columns) {
        note("the TTL", {column.ttl});
        if (column.default_expression &&
            !std::ranges::all_of(sources, [&](const Part* source) { return supplies_column(*source, column.name); }))
            note("the default of " + quote_name_if_needed(column.name), {column.default_expression});
    }
    for (const Part* source : sources)
        for (size_t i = 0; source->pending && i < source->pending->steps.size(); ++i) {
            note("a mutation", source->pending->steps[i].values);
            note("a mutation", {source->pending->steps[i].where});
        }
    return uses;
}

/// Whether ttl.txt records a rule that the definition lacks, or a range that the definition's rule leaves.
bool follows_another_ttl(const TableDefinition& table, const Part& source) {
    const TtlInfo info = source.read_ttl();
    for (const auto* ranges : {&info.moves, &info.recompression, &info.group_by, &info.rows_where})
        for (const TtlRange& range : *ranges)
            if (std::ranges::count(table.ttl, range.key, &TtlRule::text) == 0)
                return true;
    if (!info.table || info.table->max == 0 || source.pending)
        return false;
    const auto own = std::ranges::find_if(
        table.ttl, [](const TtlRule& rule) { return rule.action == TtlAction::remove && !rule.where; });
    if (own == table.ttl.end() || !own->expression->type || !own->expression->deterministic)
        return own == table.ttl.end();
    const Block rows = PartRows(source, &table, names_of(required_columns(*own->expression))).read(sampled_ttl_rows);
    return std::ranges::any_of(expiry_times(*own->expression, rows, table.context), [&](int64_t time) {
        return time != 0 && (time < info.table->min || time > info.table->max);
    });
}

bool is_intact(const Part& source, const std::string& file) try {
    static_cast<void>(source.read(file));
    return true;
} catch (const Error& error) {
    if (error.kind != ErrorKind::damaged)
        throw;
    return false;
}

/// Holds the first granules of a skip index against the rows.
void compare_skip_index(const TableSnapshot& table, const Part& source, const SkipIndexDefinition& index,
                        uint64_t rows) {
    const auto is_as_written = [&](const NameAndType& column) {
        const std::optional<size_t> stored = source.columns->find(column.name);
        return stored && !is_changed(source, column.name) && (*source.columns)[*stored].type->name == column.type->name;
    };
    if (!source.find_skip_index(index.name) || !skip_index_obstacle(index).empty() ||
        !std::ranges::all_of(index.key.columns, is_as_written))
        return;
    const std::shared_ptr<const SkipIndex> bound = SkipIndex::bind(index);
    PartBatches batches(source, table.definition.get(), names_of(index.key.columns));
    std::unique_ptr<SkipIndexVerifier> verifier;
    for (std::optional<Block> block; batches.position() < rows && (block = batches.next());) {
        try {
            if (!verifier)
                verifier = bound->open_verifier(source);
            verifier->add(*block);
            if (batches.position() == source.rows)
                verifier->finish();
        } catch (const Error& error) {
            if (error.kind == ErrorKind::refused)
                return; // A format that is not known is no witness.
            if (error.kind != ErrorKind::damaged)
                throw;
            // Nor is a damaged file, which the work does not need.
            if (!is_intact(source, *source.find_skip_index(index.name)))
                return;
            throw disagreement(table, source, true, "index " + quote_name_if_needed(index.name) + ": " + error.cause);
        }
    }
}

void require_indexes_agree(const TableSnapshot& table, SourceSpan sources) {
    const TableDefinition& definition = table.require_definition();
    const auto is_in_doubt = [&](const KeyDefinition& key) {
        return is_computable(key) && (table.has_given_definition || any_depends_on_server_zone(key.expressions));
    };
    const std::vector<const Part*> sample = sample_of(sources);
    parallel_for(sample.size(), [&](size_t i) {
        const Part& source = *sample[i];
        const size_t granules = sampled_granules / sample.size();
        if (const KeyDefinition& key = definition.primary_key; is_in_doubt(key))
            compare_first_rows(table, source, key, source.read_primary_index(key.types()), granules, "primary index");
        // A merge copies the partition's value. It is read only as a witness of the zone, where that matters.
        if (const KeyDefinition& key = definition.partition_key; is_computable(key) &&
                                                                 any_depends_on_server_zone(key.expressions) &&
                                                                 !uses_of_zone(definition, sources).empty())
            compare_first_rows(table, source, key, source.read_partition(key.types()), granules, "partition");
        for (const SkipIndexDefinition& index : definition.indexes)
            if (is_computable(index.key) && any_depends_on_server_zone(index.key.expressions))
                compare_skip_index(table, source, index, sampled_index_rows / sample.size());
    });
}

} // namespace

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

std::optional<std::string> require_whole_key(const TableSnapshot& table, SourceSpan sources) {
    const TableDefinition& definition = table.require_definition();
    const size_t limit = rows_left_of_a_key(definition.engine.kind);
    if (!table.has_given_definition || limit == 0)
        return std::nullopt;
    std::vector<std::optional<uint64_t>> repeated(sources.size());
    parallel_for(sources.size(), [&](size_t i) { repeated[i] = find_repeated_key(*sources[i], definition, limit); });
    std::optional<std::string> warning;
    for (size_t i = 0; i < sources.size(); ++i) {
        if (!repeated[i])
            continue;
        const std::string cause =
            fmt::format("row {} of part {} repeats a sorting key, which {} does not leave: the definition's ORDER BY "
                        "may be shorter than the table's, and a merge would then fold rows that differ",
                        *repeated[i], sources[i]->name.to_string(), definition.engine.name);
        // A server that lists substreams also gives level 1 to an insert that went through the engine's rule.
        if (sources[i]->name.level != 0 || !sources[i]->substreams)
            throw Error::refused(cause,
                                 "compare the definition with SHOW CREATE TABLE; if it is right, add --trust-key")
                .in(table.definition_file.path);
        warning = cause;
    }
    return warning;
}

std::vector<std::string> weigh_assumptions(const TableSnapshot& table, SourceSpan sources) {
    const TableDefinition& definition = table.require_definition();
    require_indexes_agree(table, sources);
    std::vector<std::string> notices;
    if (!table.is_whole && !table.is_snapshot && table.data_root.empty() && table.mutations.empty() &&
        !path_exists(table.directory + "/format_version.txt"))
        notices.emplace_back("these parts lie outside their table's directory, so pending mutations and patch parts "
                             "could not be looked for");
    for (const Unknown& unknown : table.unknowns)
        if (std::ranges::count(notices, unknown.why.message()) == 0)
            notices.push_back(unknown.why.message());
    if (const std::vector<std::string> uses = uses_of_zone(definition, sources);
        table.zone_source == ZoneSource::this_machine && !uses.empty())
        notices.push_back(fmt::format("this machine's time zone, {}, is taken for the server's in {}; nothing in the "
                                      "sources contradicts it, and --timezone names another",
                                      TimeZone::name_of(table.context), join_first(uses)));
    const std::vector<const Part*> sample = sample_of(sources);
    const auto other =
        std::ranges::find_if(sample, [&](const Part* one) { return follows_another_ttl(definition, *one); });
    if (other != sample.end())
        notices.push_back("the ttl.txt of part " + (*other)->name.to_string() +
                          " follows another TTL rule than the definition's, so rows may expire at another time than "
                          "it says");
    return notices;
}

} // namespace parts
