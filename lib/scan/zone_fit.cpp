#include "lib/scan/zone_fit.h"

#include "formats/base/workers.h"
#include "lib/expr/time_zone.h"
#include "lib/expr/zone_use.h"
#include "lib/rows/part_batches.h"
#include "lib/rows/row_hashes.h"

#include <fmt/core.h>

#include <algorithm>

namespace parts {
namespace {

/// Past this many values to compute, and this many zones, asking the user is quicker than finding out.
constexpr uint64_t most_compared_values = 1 << 28;
constexpr size_t few_zones = 4;

constexpr std::string_view name_the_zone = "name the server's with --timezone; SELECT timezone() shows it";

/// One zone for each way in which the world's clocks run today.
std::vector<std::string> zones_of_the_world() {
    std::vector<std::string> zones{
        "Africa/Cairo",        "Africa/Casablanca",   "America/Adak",       "America/Anchorage",
        "America/Chicago",     "America/Denver",      "America/Halifax",    "America/Havana",
        "America/Los_Angeles", "America/Miquelon",    "America/New_York",   "America/Nuuk",
        "America/Santiago",    "America/St_Johns",    "Asia/Beirut",        "Asia/Jerusalem",
        "Asia/Kabul",          "Asia/Kathmandu",      "Asia/Kolkata",       "Asia/Tehran",
        "Asia/Yangon",         "Atlantic/Azores",     "Australia/Adelaide", "Australia/Darwin",
        "Australia/Eucla",     "Australia/Lord_Howe", "Australia/Sydney",   "Europe/Athens",
        "Europe/Berlin",       "Europe/London",       "Pacific/Auckland",   "Pacific/Chatham",
        "Pacific/Easter",      "Pacific/Marquesas",   "Pacific/Norfolk",    "UTC"};
    for (int hours = -14; hours <= 12; ++hours)
        if (hours != 0)
            zones.push_back(fmt::format("Etc/GMT{:+}", hours));
    return zones;
}

Error unconfirmed_zone(const TableSnapshot& table, const std::string& what) {
    return Error::refused(fmt::format("{} depends on the server's time zone, and the parts do not confirm that it is "
                                      "this machine's, {}",
                                      what, TimeZone::name_of(table.context)),
                          std::string(name_the_zone))
        .in(table.directory);
}

/// A use that cannot be computed by itself, as one that reads an aggregate's result, counts as different.
bool is_same_in_zones(const TableDefinition& table, const Part& source, const ZoneUses::Use& use,
                      const std::vector<std::string>& zones) try {
    std::vector<ExprPtr> elsewhere;
    for (const std::string& zone : zones)
        if (!elsewhere.emplace_back(in_other_zone(use.value, table.context, zone)))
            return false;
    Part read = source;
    if (use.reads_stored)
        read.pending = nullptr;
    PartBatches batches(read, use.reads_stored ? nullptr : &table, names_of(required_columns(*use.value)));
    while (const std::optional<Block> block = batches.next()) {
        const Buffer<uint64_t> here = hash_values(*evaluate(*use.value, *block));
        for (const ExprPtr& value : elsewhere)
            if (!std::ranges::equal(here, hash_values(*evaluate(*value, *block))))
                return false;
    }
    return true;
} catch (const Error& error) {
    if (error.kind == ErrorKind::unreadable || error.kind == ErrorKind::output)
        throw;
    return false;
}

} // namespace

void require_fitting_zone(const TableSnapshot& table, SourceSpan sources, const ZoneUses& uses) {
    if (uses.all().empty())
        return;
    const TableDefinition& definition = table.require_definition();
    const PartEvidence evidence(definition, sources, [](const ExprPtr& one) { return depends_on_server_zone(*one); });
    const auto contradiction_in = [&](const std::string& zone) {
        const std::optional<Contradiction> found = evidence.against_keys(zone);
        return found ? found : evidence.against_skip_indexes(zone);
    };
    if (const std::optional<Contradiction> found = contradiction_in({}))
        throw Error::refused(fmt::format("the time zone {} is not the one that this part was written in: {}",
                                         TimeZone::name_of(table.context), found->what),
                             std::string(name_the_zone))
            .in(found->part->directory);
    if (table.zone_source != ZoneSource::this_machine)
        return;

    std::vector<std::string> zones = zones_of_the_world();
    std::erase_if(zones, [&](const std::string& zone) {
        return zone == TimeZone::name_of(table.context) || evidence.ttl_rules_out(zone) || contradiction_in(zone);
    });
    if (zones.empty())
        return;
    std::vector<std::pair<const ZoneUses::Use*, const Part*>> jobs;
    uint64_t rows = 0;
    for (const ZoneUses::Use& use : uses.all()) {
        for (const Part* source : use.source != nullptr ? SourceSpan(&use.source, 1) : sources) {
            jobs.emplace_back(&use, source);
            rows += source->rows;
        }
    }
    if (zones.size() > few_zones && rows > most_compared_values / zones.size())
        throw unconfirmed_zone(table, uses.all().front().what);
    parallel_for(jobs.size(), [&](size_t i) {
        const auto [use, source] = jobs[i];
        if (source->rows != 0 && !is_same_in_zones(definition, *source, *use, zones))
            throw unconfirmed_zone(table, use->what);
    });
}

} // namespace parts
