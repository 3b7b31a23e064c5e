#include "lib/install/assumptions.h"

#include "lib/scan/zone_fit.h"

#include <algorithm>

namespace parts {

std::optional<std::string> require_whole_key(const TableSnapshot& table, SourceSpan sources) {
    require_signs_of_folding(table, sources);
    return std::nullopt;
}

std::vector<std::string> weigh_assumptions(const TableSnapshot& table, SourceSpan sources) {
    const TableDefinition& definition = table.require_definition();
    require_same_as_server(table, Reliance::on_everything());
    require_fit_with_parts(table, sources);
    ZoneUses uses;
    uses.add_reading(definition, sources);
    uses.add_merging(definition);
    uses.add_skip_indexes(definition);
    require_fitting_zone(table, sources, uses);
    std::vector<std::string> notices;
    if (!table.is_whole && !table.is_snapshot && table.data_root.empty() && table.mutations.empty() &&
        !path_exists(table.directory + "/format_version.txt"))
        notices.emplace_back("these parts lie outside their table's directory, so pending mutations and patch parts "
                             "could not be looked for");
    for (const Unknown& unknown : table.unknowns)
        if (std::ranges::count(notices, unknown.why.message()) == 0)
            notices.push_back(unknown.why.message());
    return notices;
}

} // namespace parts
