#include "lib/salvage/salvage.h"

#include "formats/base/unless_damaged.h"
#include "formats/part/partition_id.h"
#include "lib/build/layout.h"
#include "lib/build/part_builder.h"
#include "lib/check/check_part.h"
#include "lib/check/key_values.h"
#include "lib/check/part_checks.h"
#include "lib/install/write_job.h"
#include "lib/salvage/surviving_rows.h"
#include "lib/wording/wording.h"

#include <algorithm>

namespace parts {
namespace {

const FoundPart& the_selected_part(const FoundTable& found) {
    const auto count = std::ranges::count_if(found.parts, &FoundPart::selected);
    if (count != 1)
        throw Error::usage("salvage works on one part, but the path leads to " + counted(count, "part"),
                           "give a part's directory; parts check names the broken ones");
    const FoundPart& part = *std::ranges::find_if(found.parts, &FoundPart::selected);
    if (!part.has_name)
        throw Error::usage("the directory does not have the name of a part", "give it back its name, such as all_1_1_0")
            .in(part.place.directory);
    if (part.place.name.is_patch())
        throw Error::refused("patch parts cannot be salvaged").in(part.place.directory);
    return part;
}

/// Readers reject a file whose size is not the listed one, but the blocks before a cut are good.
void accept_sizes_on_disk(Part& part) {
    std::vector<FileChecksum> files = part.checksums.files();
    for (FileChecksum& file : files)
        if (file.name.ends_with(".bin"))
            file.size = part.storage.file_size(part.path_of(file.name)).value_or(file.size);
    part.checksums = Checksums(std::move(files));
    part.drop_cache();
}

/// The table's columns are not the part's where a mutation is about to change them, and only a list of substreams
/// would show that.
void require_assumptions_fit(const Part& part, const Error& fault, const TableChanges& changes) {
    for (const DecodedColumn& column : scan_part(part, nullptr, {})) {
        if (column.failure && column.failure->kind != ErrorKind::damaged)
            throw Error(*column.failure);
        if (column.failure || (!part.substreams && !changes.mutations_on(part.name).empty()))
            throw Error::damaged(fault.cause + ", and without it the data does not read whole",
                                 "restore this file; a part of the same age has the same columns.txt")
                .in(fault.file);
    }
}

Part load_for_salvage(const PartPlace& place, const TableDefinition& table, const TableChanges& changes) {
    LenientPart loaded = load_damaged_part(place, &table);
    if (!loaded.readable) {
        Error fault =
            loaded.faults.empty() ? Error::damaged("the part has no marks").in(place.directory) : loaded.faults.back();
        if (fault.kind == ErrorKind::damaged)
            fault.cause += "; no row can be read without it";
        throw std::move(fault);
    }
    if (const Error* fault = reason_for_assuming(loaded))
        require_assumptions_fit(loaded.part, *fault, changes);
    accept_sizes_on_disk(loaded.part);
    return std::move(loaded.part);
}

std::vector<std::string> salvaged_column_names(const Part& part, const TableDefinition& table) {
    std::vector<std::string> names;
    names.reserve(table.columns.size() + 2);
    for (const ColumnDefinition& column : table.columns)
        names.push_back(column.name);
    for (const std::string_view hidden : {block_number_column, block_offset_column})
        if (const std::string name(hidden);
            table.find_column(name) == nullptr &&
            (supplies_column(part, name) || (part.pending && !part.pending->patches.empty())))
            names.push_back(name);
    return names;
}

/// Empty if the index is lost.
KeyValues surviving_primary_index(const Part& part, const TableDefinition& table) {
    KeyValues index;
    unless_damaged([&] {
        for (Column& element : part.read_primary_index(table.primary_key.types()))
            index.columns.push_back(std::make_shared<const Column>(std::move(element)));
    });
    return index;
}

std::vector<DamagedRows> describe_damage(const Part& part, const TableDefinition& table, const SurvivingRows& rows) {
    const KeyValues index = surviving_primary_index(part, table);
    const auto key_at = [&](size_t mark, const std::string& neighbour) {
        return !index.columns.empty() && mark < part.mark_count() ? index.text(mark, table.context) : neighbour;
    };
    std::vector<DamagedRows> described;
    for (const DamagedRange& range : rows.damage())
        described.push_back({.first_row = part.granule_starts[range.first_granule],
                             .rows = part.granule_starts[range.end_granule] - part.granule_starts[range.first_granule],
                             .filled = range.filled,
                             .columns = range.columns,
                             .first_key = key_at(range.first_granule, range.key_before),
                             .last_key = key_at(range.end_granule, range.key_after),
                             .cause = range.cause});
    return described;
}

/// None where the zone is named: indexes that then disagree with the rows are the damage to be mended.
ZoneUses uses_of_assumed_zone(const TableSnapshot& found, const Part& part) {
    ZoneUses uses;
    if (found.zone_source == ZoneSource::this_machine) {
        uses.add_reading(found.require_definition(), std::array{&part});
        uses.add_part_in_its_partition(found.require_definition());
    }
    return uses;
}

/// The source's, with the partition that the rows show and the data version of the changes that they hold.
PartName salvaged_name(const TableSnapshot& found, const Part& part, const std::optional<Block>& first_rows) {
    PartName name = part.name;
    if (part.pending)
        name.mutation = std::max(name.mutation, part.pending->version);
    const KeyDefinition& key = found.require_definition().partition_key;
    if (!first_rows || name.is_date_named() || (key.empty() && part.has_file("partition.dat")))
        return name;
    std::vector<Column> value;
    for (const ColumnPtr& element : KeyValues::of(key, *first_rows).columns)
        value.push_back(slice(*element, 0, 1));
    // Unless partition.dat agrees, another zone or another definition may be what makes the name look wrong.
    bool is_certain =
        found.require_definition().is_confirmed &&
        !CheckContext{.zone_is_assumed = found.zone_source == ZoneSource::this_machine}.doubts(key.expressions);
    unless_damaged([&] { is_certain |= partition_id(part.read_partition(key.types())) == partition_id(value); });
    if (is_certain)
        name.partition = partition_id(value);
    return name;
}

PartRecipe plan_salvaged_part(const Part& part, const PartName& name, const TableDefinition& table,
                              const std::vector<std::string>& names, std::vector<std::string>& notices) {
    const Sources like{&part};
    CodecChain codec = CodecChain::parse("LZ4");
    unless_damaged([&] { codec = default_codec_for(table, like); });
    PartRecipe recipe = plan_part(table, name, like, names, bulk_of(like, part.name.level), codec, notices);
    plan_all_projections(recipe, notices);
    return recipe;
}

/// The rows were written as they came. Only a check shows that they are in order and of one partition.
void require_sound_result(const PartPlace& written, const Part& source, const TableDefinition& table) {
    for (const Finding& finding : check_part(written, &table, CheckDepth::full).findings)
        if (finding.severity() == Severity::damage && finding.kind != FindingKind::invalid_sign)
            throw Error::refused("the surviving rows do not make a sound part: " + finding.cause,
                                 "check the definition and --timezone; parts cat prints the rows for an INSERT")
                .in(source.directory);
}

} // namespace

uint64_t SalvageResult::damaged_rows(bool filled) const {
    uint64_t total = 0;
    for (const DamagedRows& range : damage)
        total += range.filled == filled ? range.rows : 0;
    return total;
}

SalvageResult salvage_part(const TableSnapshot& found, bool fill_defaults, const WriteOptions& options) {
    const TableDefinition& table = found.require_definition();
    WriteJob job(found, options);
    const FoundPart& source = the_selected_part(found);
    Part part = load_for_salvage(source.place, table, job.changes());
    job.changes().attach(part, options.change_scope());
    SalvageResult result{.source = source.entry, .source_rows = part.rows};
    job.note(job.vet_run({&part}));
    job.vet_definition({&part}, uses_of_assumed_zone(found, part));
    result.notices = job.notices();
    const std::string output = job.reserve({&part}, space_needed({&part}));
    job.begin();

    const std::vector<std::string> names = salvaged_column_names(part, table);
    SurvivingRows rows(part, table, names, fill_defaults);
    const auto report_progress = [&] {
        if (options.progress)
            options.progress(result.source, rows.granules_read(), part.granule_count());
    };

    std::optional<Block> block = rows.next();
    result.name = salvaged_name(found, part, block);
    const std::string directory = job.stage(output, result.name, {&part}, true);
    PartRecipe recipe = plan_salvaged_part(part, result.name, table, names, result.notices);
    DynamicStructures structures;
    unless_damaged([&] { collect_source_structures(recipe.origins, recipe.columns, structures); });
    PartBuilder builder(std::move(recipe), directory, &structures);
    for (; block; block = rows.next()) {
        report_progress();
        builder.write(*block);
    }
    result.damage = describe_damage(part, table, rows);
    if (builder.rows() == 0 && !result.damage.empty())
        return result;
    result.rows = builder.finish().rows;
    require_sound_result({directory, result.name}, part, table);
    report_progress();
    job.publish();
    result.path = output + '/' + result.name.to_string();
    return result;
}

} // namespace parts
