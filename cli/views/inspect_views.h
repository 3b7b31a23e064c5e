#pragma once

#include "cli/views/json_writer.h"
#include "cli/views/terminal.h"
#include "lib/inspect/concerns.h"
#include "lib/inspect/reclaimable.h"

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

    void print(const TableOverview& overview, const std::vector<Concern>& concerns);
    void finish(const std::vector<DataRootSpace>& data_roots);

private:
    struct SummaryLine {
        std::vector<std::string> cells;
        uint64_t bytes = 0;
        bool has_troubles = false;
    };
    void add_summary_line(const TableOverview& overview, std::vector<std::string> remarks);
    void print_summary();

    InspectDetails details_;
    Listing listing_ = Listing::everything;
    bool summarizes_ = false; ///< Each table gets only one line.
    std::vector<SummaryLine> summary_;
    std::vector<Concern> summary_concerns_;
    uint64_t tables_ = 0, broken_parts_ = 0, unread_parts_ = 0, intersections_ = 0, mutations_ = 0, concerns_ = 0;
    PartTotals totals_;
};

void print_table_overview(const TableOverview& overview, InspectDetails details, Listing listing);
void print_concerns(const std::vector<Concern>& concerns, Listing listing);
void print_data_root_space(const DataRootSpace& space, Listing listing);

void write_table_overview(JsonWriter& json, const TableOverview& overview, const std::vector<Concern>& concerns,
                          InspectDetails details);
void write_concerns(JsonWriter& json, const std::vector<Concern>& concerns);
void write_data_root_space(JsonWriter& json, const DataRootSpace& space);

/// As system.parts names it.
inline std::string_view part_type_name(const Part& part) {
    return part.is_compact() ? "Compact" : "Wide";
}

} // namespace parts::cli
