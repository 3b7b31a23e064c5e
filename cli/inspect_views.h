#pragma once

#include "cli/json_writer.h"
#include "lib/inspect/overview.h"

namespace parts::cli {

/// What `parts inspect` shows besides the parts and their projections.
struct InspectDetails {
    bool columns = false;
    bool files = false;
    bool marks = false;
};

void print_table_overview(const TableOverview& overview, InspectDetails details);
void write_table_overview(JsonWriter& json, const TableOverview& overview, InspectDetails details);

/// As system.parts names it.
inline std::string_view part_type_name(const Part& part) {
    return part.is_compact() ? "Compact" : "Wide";
}

} // namespace parts::cli
