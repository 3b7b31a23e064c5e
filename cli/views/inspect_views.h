#pragma once

#include "cli/views/json_writer.h"
#include "cli/views/terminal.h"
#include "lib/inspect/overview.h"

namespace parts::cli {

/// What `parts inspect` shows besides the parts and their projections.
struct InspectDetails {
    bool columns = false;
    bool files = false;
    bool marks = false;
};

/// How much of a table the text view lists.
enum class Listing : uint8_t {
    everything,
    partitions, ///< No single parts, and only the start of each long list.
};

/// The text view of a run: its tables, one by one, and then a verdict.
class InspectPrinter {
public:
    /// Chooses how much to list by the size of the run, unless it is asked for all.
    InspectPrinter(const std::vector<TableSnapshot>& tables, InspectDetails details, bool lists_all);

    void print(const TableOverview& overview);
    void finish();

private:
    InspectDetails details_;
    Listing listing_ = Listing::everything;
    std::optional<TextTable> summary_; ///< Set where each table gets only one line.
    uint64_t tables_ = 0, broken_parts_ = 0, unread_parts_ = 0, intersections_ = 0, mutations_ = 0;
    PartTotals totals_;
};

void print_table_overview(const TableOverview& overview, InspectDetails details, Listing listing);
void write_table_overview(JsonWriter& json, const TableOverview& overview, InspectDetails details);

/// As system.parts names it.
inline std::string_view part_type_name(const Part& part) {
    return part.is_compact() ? "Compact" : "Wide";
}

} // namespace parts::cli
