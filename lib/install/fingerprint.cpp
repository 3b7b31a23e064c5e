#include "lib/install/fingerprint.h"

#include "formats/base/quoting.h"
#include "formats/base/workers.h"
#include "lib/expr/time_zone.h"
#include "lib/expr/zone_use.h"
#include "lib/install/file_tree.h"
#include "lib/wording/wording.h"

#include <fmt/core.h>

namespace parts {
namespace {

constexpr std::string_view zone_clause = "the time zone ";

std::string hash_of_text(std::string_view text) {
    return to_hex(sip_hash128(text)).substr(0, 16);
}

std::string hash_of_unlisted_files(const Part& part) {
    std::string all;
    for (const DirectoryEntry& entry : list_directory(part.directory))
        if (entry.is_directory && part.checksums.find(entry.name) != nullptr)
            all += hash_of_unlisted_files(load_part({part.path_of(entry.name), part.name}));
        else if (part.checksums.find(entry.name) == nullptr)
            all += entry.name + '/' + (entry.is_directory ? "" : read_stored_file(part.path_of(entry.name)));
    return hash_of_text(all);
}

void verify_listed_files(const Part& part) {
    const std::vector<FileChecksum>& files = part.checksums.files();
    parallel_for(files.size(), [&](size_t i) {
        if (files[i].name.ends_with(projection_suffix))
            return;
        FileHasher hasher;
        InputFile(part.path_of(files[i].name)).read_in_chunks([&](std::string_view chunk) { hasher.update(chunk); });
        if (hasher.size() != files[i].size)
            throw size_mismatch(hasher.size(), files[i].size).in(part.path_of(files[i].name));
        if (hasher.hash() != files[i].hash)
            throw hash_mismatch(false).in(part.path_of(files[i].name));
    });
    for (const std::string& projection : part.projection_names())
        verify_listed_files(part.load_projection(projection));
}

/// Collects a definition's clauses as text, and the expressions whose values a part stores.
class Clauses {
public:
    explicit Clauses(const TableDefinition& table) {
        const EngineDefinition& engine = table.engine;
        // A table may be converted to or from Replicated.
        const std::string_view family = "Replicated";
        std::vector<std::string> arguments{engine.sign, engine.version, engine.is_deleted};
        arguments.insert(arguments.end(), engine.columns.begin(), engine.columns.end());
        std::erase(arguments, "");
        add("ENGINE = " + engine.name.substr(engine.name.starts_with(family) ? family.size() : 0) + '(' +
            join(arguments) + ')');
        add("PARTITION BY " + text_of(table.partition_key));
        add("ORDER BY " + text_of(table.sorting_key));
        add("PRIMARY KEY " + text_of(table.primary_key));
        for (const ColumnDefinition& column : table.columns) {
            add("the column " + quote_name_if_needed(column.name) + ' ' + column.type->name);
            if (column.ttl)
                add("the TTL " + text_of(column.ttl) + " of column " + quote_name_if_needed(column.name));
        }
        for (const SkipIndexDefinition& index : table.indexes)
            if (!index.implicit)
                add(text_of(index));
        for (const ProjectionDefinition& projection : table.projections)
            add(text_of(projection));
        for (const TtlRule& rule : table.ttl)
            if (rule.action == TtlAction::remove || rule.action == TtlAction::group_by)
                add("TTL " + text_of(rule.expression) + (rule.where ? " WHERE " + text_of(rule.where) : ""));
        // These decide how a server finds a column's files.
        add(fmt::format("share_nested_offsets = {:d}", table.settings.share_nested_offsets));
        if (table.settings.index_granularity_bytes == 0)
            add(fmt::format("index_granularity = {} without index_granularity_bytes",
                            table.settings.index_granularity));
        if (any_depends_on_server_zone(stored_))
            add(std::string(zone_clause) + TimeZone::name_of(table.context));
    }

    std::map<std::string, std::string> by_hash;

private:
    void add(const std::string& clause) { by_hash[hash_of_text(clause)] = clause; }

    std::string text_of(const ExprPtr& expression) {
        stored_.push_back(expression);
        return expression->name;
    }

    std::string text_of(const KeyDefinition& key) {
        std::vector<std::string> elements;
        for (size_t i = 0; i < key.size(); ++i)
            elements.push_back(text_of(key.expressions[i]) +
                               (i < key.descending.size() && key.descending[i] ? " DESC" : ""));
        return '(' + join(elements) + ')';
    }

    std::string text_of(const SkipIndexDefinition& index) {
        std::vector<std::string> arguments;
        for (const AstPtr& argument : index.arguments)
            arguments.push_back(canonical_text(*argument));
        return fmt::format("INDEX {} {} TYPE {}({}) GRANULARITY {}", quote_name_if_needed(index.name),
                           text_of(index.key), index.type, join(arguments), index.granularity);
    }

    std::string text_of(const ProjectionDefinition& projection) {
        std::vector<std::string> selected;
        for (const AggregateCall& aggregate : projection.aggregates) {
            selected.push_back(aggregate.name);
            stored_.insert(stored_.end(), aggregate.arguments.begin(), aggregate.arguments.end());
        }
        // SELECT * grows with the table, so only an aggregate projection is known by its list.
        for (const ExprPtr& value : projection.is_aggregate ? projection.values : std::vector<ExprPtr>())
            selected.push_back(text_of(value));
        return "PROJECTION " + quote_name_if_needed(projection.name) + " (" + join(selected) +
               (projection.where ? " WHERE " + text_of(projection.where) : "") +
               (projection.table ? " ORDER BY " + text_of(projection.table->sorting_key) : "") + ')';
    }

    std::vector<ExprPtr> stored_;
};

} // namespace

std::string hash_of_checksums(const Part& part) {
    return part.has_hashes ? fmt::format("{:016x}", part.checksums.as_projection_entry("").hash.high) : "";
}

SourcePart describe_source(const Part& part, bool is_damaged) {
    return {part.name, is_damaged ? hash_of_tree(part.storage, part.directory) : hash_of_checksums(part), is_damaged};
}

NewPart describe_new_part(const Part& part, std::vector<SourcePart> sources) {
    return {.name = part.name,
            .hash = hash_of_checksums(part),
            .unlisted_hash = hash_of_unlisted_files(part),
            .rows = part.rows,
            .bytes = part.bytes_on_disk(),
            .stores_block_numbers = part.columns->find(std::string(block_number_column)).has_value(),
            .sources = std::move(sources)};
}

void verify_new_part(const std::string& directory, const NewPart& expected) try {
    const Part part = load_part({directory, expected.name});
    if (hash_of_checksums(part) != expected.hash || hash_of_unlisted_files(part) != expected.unlisted_hash)
        throw Error::damaged("this is not the part that was written").in(directory);
    verify_listed_files(part);
} catch (Error& error) {
    if (error.kind == ErrorKind::damaged)
        error.remedy = "copy the directory again, or write the parts again into an empty one";
    throw;
}

PartContent content_of(const PartPlace& place) {
    const LenientPart loaded = load_part_leniently(place);
    return {hash_of_checksums(loaded.part), loaded.faults.empty() && loaded.part.rows == 0, loaded.part.rows};
}

std::string hash_of_mutation(const Mutation& mutation) {
    return hash_of_text(mutation.read_commands());
}

std::map<std::string, std::string> describe_definition(const TableSnapshot& table) {
    return Clauses(table.require_definition()).by_hash;
}

void require_same_definition(const TableSnapshot& table, const InstallRecord& record) {
    const std::map<std::string, std::string> own = describe_definition(table);
    for (const auto& [hash, clause] : record.definition) {
        // The write had the zone confirmed, and this machine's is no evidence against it.
        if (own.contains(hash) || (clause.starts_with(zone_clause) && table.zone_source == ZoneSource::this_machine))
            continue;
        throw Error::refused("the parts were written for a table with " + clause + ", which this one does not have",
                             "write them again with this table's definition")
            .in(table.definition_file.path);
    }
}

} // namespace parts
