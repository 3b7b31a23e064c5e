#include "lib/rewrite/survey.h"

#include "lib/build/layout.h"
#include "lib/install/current_sources.h"
#include "lib/scan/table_scan.h"
#include "lib/scan/zone_fit.h"

#include <algorithm>

namespace parts {
namespace {

/// The new table would never get it: a pending DELETE, say, would be undone.
void require_no_mutation(const TableChanges& changes, const Part& source) {
    if (const ParsedMutation* pending = changes.left_pending(source.name, ChangeScope::merge))
        throw Error::refused("the mutation " + pending->text + " is still pending on part " + source.name.to_string(),
                             "add --apply-mutations, let a server finish it, or cancel it with KILL MUTATION")
            .in(pending->path);
}

} // namespace

Survey::Survey(const TableSnapshot& source, const TableDefinition& target, const RewriteOptions& options,
               ZoneUses uses) {
    std::vector<Part> loaded = source.load(places_in_partitions(source, options.partitions));
    const TableChanges changes(source);
    Sources filled;
    for (Part& part : loaded) {
        if (part.rows == 0)
            continue;
        changes.attach(part, options.change_scope());
        if (!options.apply_mutations)
            require_no_mutation(changes, part);
        filled.push_back(&part);
    }
    parts = loaded.size();
    if (filled.empty())
        return;
    require_current(source, changes, filled, options);
    uses.add_reading(source.require_definition(), filled);
    require_fitting_zone(source, filled, uses);
    rows = bulk_of(filled, 0).rows;
    // A condition may leave next to nothing.
    bytes_needed = options.where.empty() ? 2 * space_needed(filled) : 0;
    examples = {**std::ranges::max_element(filled, {}, &Part::bytes_on_disk),
                **std::ranges::max_element(filled, {}, [](const Part* part) { return part->name.max_block; })};
    collect_source_structures(filled, output_columns(target, stored_column_names(target), {}), structures);
}

} // namespace parts
