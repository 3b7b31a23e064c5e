#include "cli/views/inspect_views.h"
#include "lib/inspect/details.h"

namespace parts::cli {
namespace {

void write_part_columns(JsonWriter& json, const SeenPart& seen, bool with_sizes) {
    const std::vector<ColumnSize> sizes = with_sizes ? column_sizes(seen) : std::vector<ColumnSize>();
    json.key("columns").begin_array();
    for (size_t i = 0; i < seen.part.columns->size(); ++i) {
        const NameAndType& column = (*seen.part.columns)[i];
        json.begin_object().field("name", column.name).field("type", column.type->name);
        if (with_sizes)
            json.field("serialization_kind", sizes[i].sparse_parts != 0 ? "Sparse" : "Default")
                .field("column_data_compressed_bytes", sizes[i].compressed)
                .field("column_data_uncompressed_bytes", sizes[i].uncompressed)
                .field("compression_codec",
                       sizes[i].codecs.empty() ? std::nullopt : std::optional(*sizes[i].codecs.begin()));
        json.end();
    }
    json.end();
}

void write_part_files(JsonWriter& json, const Part& part) {
    json.key("files").begin_array();
    for (const FileChecksum& file : files_of(part)) {
        const bool has_hash = part.has_hashes && part.checksums.find(file.name) != nullptr;
        json.begin_object()
            .field("name", file.name)
            .field("size", file.size)
            .field("uncompressed_size", file.is_compressed ? std::optional(file.uncompressed_size) : std::nullopt)
            .field("hash", has_hash ? std::optional(to_hex(file.hash)) : std::nullopt)
            .end();
    }
    json.end();
}

void write_part_granules(JsonWriter& json, const SeenPart& seen, const TableDefinition* table) {
    const Part& part = seen.part;
    const auto keys = mark_keys(seen, table);
    json.key("granules").begin_array();
    for (size_t mark = 0; mark < part.mark_count(); ++mark) {
        json.begin_object()
            .field("mark_number", mark)
            .field("first_row", part.granule_starts[mark])
            .field("rows_in_granule", mark < part.granule_count() ? part.granule_rows(mark) : 0);
        if (!keys.empty())
            json.field("key", keys[mark]);
        json.end();
    }
    json.end();
}

/// The fields that parts and projections share.
void write_part_shape(JsonWriter& json, const SeenPart& seen, const TableDefinition* table, InspectDetails details) {
    json.field("part_type", seen.has_shape ? part_type_name(seen.part) : "Unknown")
        .field("rows", seen.part.rows)
        .field("marks", seen.part.mark_count())
        .field("bytes_on_disk", seen.bytes)
        .field("is_broken", seen.is_broken());
    if (seen.fault)
        json.field("exception", seen.fault->message());
    write_part_columns(json, seen, details.columns);
    if (details.files)
        write_part_files(json, seen.part);
    if (details.marks)
        write_part_granules(json, seen, table);
}

void write_listed_part(JsonWriter& json, const ListedPart& listed, const TableDefinition* table,
                       InspectDetails details) {
    const PartName& name = listed.found.place.name;
    json.begin_object().field("name", listed.found.entry).field("active", listed.active);
    if (!listed.found.covered_by.empty())
        json.field("covered_by", listed.found.covered_by);
    if (!listed.found.reason.empty())
        json.field("reason", listed.found.reason);
    json.field("path", listed.found.place.directory)
        .field("disk_name", listed.found.disk.empty() ? std::nullopt : std::optional(listed.found.disk))
        .field("partition", listed.partition)
        .field("partition_id", name.partition)
        .field("min_block_number", name.min_block)
        .field("max_block_number", name.max_block)
        .field("level", name.level)
        .field("data_version", name.data_version());
    if (listed.holds_rows())
        json.field("deleted_rows", listed.deleted_rows)
            .field("expired_rows", listed.expired_rows)
            .field("old_codec_columns", listed.old_codec_columns);
    write_part_shape(json, listed.seen, table, details);
    json.key("projections").begin_array();
    for (const SeenPart& projection : listed.seen.projections) {
        const auto* declared = table != nullptr ? table->find_projection(projection.part.projection) : nullptr;
        json.begin_object().field("name", projection.part.projection);
        write_part_shape(json, projection, declared != nullptr ? declared->table.get() : nullptr, details);
        json.end();
    }
    json.end().end();
}

std::string_view json_list_of(const ListedPart& listed) {
    if (listed.active || listed.found.state == PartState::covered)
        return "parts";
    return listed.found.state == PartState::detached ? "detached_parts" : "temporary_parts";
}

void write_table_state(JsonWriter& json, const TableOverview& overview) {
    const RowTotals& rows = overview.rows;
    json.field("live_rows", rows.live)
        .field("deleted_rows", rows.deleted)
        .field("expired_rows", rows.expired)
        .field("expired_rows_is_estimate", rows.expired_is_estimate)
        .field("uncounted_parts", rows.uncounted_parts)
        .field("primary_key_bytes", overview.primary_index_bytes());
    if (const TableDefinition* table = overview.table.definition_of_places()) {
        const TableClauses clauses = clauses_of(*table);
        json.field("partition_key", clauses.partition_key)
            .field("sorting_key", clauses.sorting_key)
            .field("primary_key", clauses.primary_key)
            .field("ttl", clauses.ttl);
    }
    json.key("partitions").begin_array();
    for (const PartitionOverview& partition : overview.active_partitions())
        json.begin_object()
            .field("partition_id", partition.id)
            .field("parts", partition.totals.parts)
            .field("rows", partition.totals.rows)
            .field("bytes_on_disk", partition.totals.bytes)
            .end();
    json.end().key("indexes").begin_array();
    for (const IndexCoverage& index : overview.indexes)
        json.begin_object()
            .field("name", index.definition->name)
            .field("type", index.definition->type)
            .field("expr", key_text(index.definition->key))
            .field("parts", index.parts)
            .field("bytes_on_disk", index.bytes)
            .field("missing_from", index.missing_from)
            .end();
    json.end();
}

void write_table_work(JsonWriter& json, const TableOverview& overview) {
    json.key("projections").begin_array();
    for (const ProjectionCoverage& coverage : overview.projections)
        json.begin_object()
            .field("name", coverage.name)
            .field("declared", coverage.declared)
            .field("parts", coverage.materialized.parts)
            .field("rows", coverage.materialized.rows)
            .field("bytes_on_disk", coverage.materialized.bytes)
            .field("missing_from", coverage.missing_from)
            .field("broken_in", coverage.broken_in)
            .end();
    json.end().key("pending_mutations").begin_array();
    for (const PendingWork& mutation : overview.mutations)
        json.begin_object()
            .field("block_number", mutation.version)
            .field("command", mutation.commands)
            .field("parts_to_do", mutation.parts)
            .end();
    json.end().key("patch_parts").begin_array();
    for (const PendingWork& patch : overview.patches)
        json.begin_object()
            .field("name", patch.name)
            .field("data_version", patch.version)
            .field("parts_to_do", patch.parts)
            .end();
    json.end().key("intersecting_parts").begin_array();
    for (const auto& [first, second] : overview.intersections)
        json.begin_array().value(first).value(second).end();
    json.end();
}

} // namespace

void write_table_overview(JsonWriter& json, const TableOverview& overview, const std::vector<Concern>& concerns,
                          InspectDetails details) {
    const TableDefinition* table = overview.table.definition_of_places();
    const PartTotals totals = overview.active_totals();
    json.begin_object()
        .field("name", overview.table.name)
        .field("path", overview.table.directory)
        .field("engine", table != nullptr ? std::optional(table->engine.name) : std::nullopt);
    json.field("is_dropped", overview.table.is_dropped)
        .field("config_file",
               overview.table.config_file.empty() ? std::nullopt : std::optional(overview.table.config_file))
        .field("configured", overview.table.configured);
    if (!overview.table.projection.empty())
        json.field("projection", overview.table.projection);
    json.field("active_parts", totals.parts).field("total_rows", totals.rows).field("total_bytes", totals.bytes);
    for (const std::string_view list : {"parts", "detached_parts", "temporary_parts"}) {
        json.key(list).begin_array();
        for (const ListedPart& listed : overview.parts)
            if (json_list_of(listed) == list)
                write_listed_part(json, listed, table, details);
        json.end();
    }
    write_table_state(json, overview);
    write_table_work(json, overview);
    write_concerns(json, concerns);
    json.end();
}

} // namespace parts::cli
