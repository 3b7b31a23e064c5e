#include "lib/scan/table_scan.h"

#include "formats/base/quoting.h"
#include "lib/scan/definition_fit.h"
#include "lib/scan/final_rows.h"
#include "lib/scan/zone_fit.h"

#include <algorithm>

namespace parts {
namespace {

Part open_projection(const Part& parent, const std::string& name, const TableDefinition* table) {
    const std::vector<std::string> present = parent.projection_names();
    if (std::ranges::find(present, name) == present.end())
        throw Error::damaged("the part has no projection " + quote(name, '`'),
                             "check the name, or build it with parts materialize")
            .in(parent.directory);
    const ProjectionDefinition* declared = table != nullptr ? table->find_projection(name) : nullptr;
    return parent.load_projection(
        name, granularity_if_known(declared != nullptr && declared->table ? declared->table.get() : table));
}

/// Whether FINAL has anything to do: a plain MergeTree has no rule for equal keys.
bool has_final_rule(const TableSnapshot& table, const ScanRequest& request) {
    if (!table.projection.empty() || !request.projection.empty())
        throw Error::usage("--final reads a table's rows, not a projection's");
    const Engine engine = table.require_definition().engine.kind;
    if (engine != Engine::ordinary && request.deleted == DeletedRows::keep)
        throw Error::refused("--final cannot keep deleted rows", "leave out --final or apply_deleted_mask=0");
    return engine != Engine::ordinary;
}

} // namespace

TableScan::TableScan(const TableSnapshot& table, ScanRequest request)
    : table_(table), request_(std::move(request)), changes_(table),
      places_(places_in_partitions(table, request_.partitions)),
      as_stored_(table.definition_file.path.empty() || !table.projection.empty() || !request_.projection.empty()) {
    if (!table.definition_file.path.empty())
        table.require(Fact::definition);
    if (!table.projection.empty() && !request_.projection.empty() && request_.projection != table.projection)
        throw Error::usage("the path names another projection than " + quote(request_.projection, '`'));
    if (!as_stored_)
        require_fitting_definition(table, {.keys = request_.final || !request_.where.empty(),
                                           .values = true,
                                           .all_columns = request_.is_for_all_columns()});
    request_.final = request_.final && has_final_rule(table, request_);
    if (!as_stored_)
        bound_ = std::make_unique<BoundScan>(table, request_, nullptr);
}

std::optional<Block> TableScan::next() {
    for (;;) {
        if (std::optional<Block> block = rows_ ? rows_->next() : std::nullopt)
            return block;
        rows_.reset();
        if (opened_ == places_.size())
            return std::nullopt;
        if (request_.final)
            open_final();
        else
            open(places_[opened_++]);
    }
}

void TableScan::require_confirmed_values(SourceSpan parts) const {
    const TableDefinition& definition = *table_.definition;
    if (request_.is_for_all_columns())
        for (const Part* part : parts)
            require_no_column_left_out(definition, *part);
    ZoneUses uses;
    if (request_.final)
        uses.add_merging(definition);
    // Whoever computes from the rows has more uses, and tests all parts at once.
    if (request_.computed.empty())
        uses.add_reading(definition, parts, request_.columns);
    require_fitting_zone(table_, parts, uses);
}

void TableScan::open_final() {
    const TableDefinition& definition = *table_.definition;
    const bool by_partition =
        request_.do_not_merge_across_partitions_select_final || key_determines_partition(definition);
    const size_t first = opened_;
    while (opened_ < places_.size() &&
           (!by_partition || places_[opened_].name.partition == places_[first].name.partition))
        ++opened_;
    final_parts_ =
        load_parts(std::span(places_).subspan(first, opened_ - first), definition.settings.index_granularity);
    Sources sources;
    for (Part& part : final_parts_) {
        changes_.attach(part, request_.changes);
        if (part.rows != 0)
            sources.push_back(&part);
    }
    if (sources.empty())
        return;
    require_signs_of_folding(table_, sources);
    require_confirmed_values(sources);
    rows_ = bound_->open_final(sources);
}

void TableScan::open(const PartPlace& place) {
    if (!as_stored_ && !bound_->may_select(place.name))
        return;
    part_ = load_part(place, granularity_if_known(table_.definition_of_places()));
    changes_.attach(part_, request_.changes);
    if (part_.rows == 0)
        return;
    if (!as_stored_)
        require_confirmed_values(std::array{&part_});
    if (table_.projection.empty() && !request_.projection.empty())
        part_ = open_projection(part_, request_.projection, table_.definition.get());
    if (as_stored_ && part_.columns != bound_columns_)
        bind_to_stored_columns();
    rows_ = bound_->open(part_);
}

void TableScan::bind_to_stored_columns() try {
    auto bound = std::make_unique<BoundScan>(table_, request_, &part_);
    if (bound_ && names_of(bound->columns()) != names_of(bound_->columns()))
        throw Error::refused("this part has other columns than the parts before it",
                             "give the table's definition with --schema, or choose common columns with --columns");
    bound_ = std::move(bound);
    bound_columns_ = part_.columns;
} catch (const Error& error) {
    throw error.in(part_.directory);
}

std::vector<PartPlace> places_in_partitions(const FoundTable& table, const std::vector<std::string>& partitions) {
    std::vector<PartPlace> places = table.selected_places();
    for (const std::string& wanted : partitions)
        if (std::ranges::none_of(places, [&](const PartPlace& place) { return place.name.partition == wanted; }))
            throw Error::usage("there is no partition with the id " + quote(wanted), "parts inspect lists the ids");
    if (!partitions.empty())
        std::erase_if(
            places, [&](const PartPlace& place) { return std::ranges::count(partitions, place.name.partition) == 0; });
    return places;
}

} // namespace parts
