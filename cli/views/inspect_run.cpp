#include "cli/views/inspect_views.h"
#include "lib/wording/wording.h"

namespace parts::cli {
namespace {

constexpr size_t most_listed_parts = 100;
constexpr size_t most_detailed_tables = 10;

std::vector<std::string> troubles_of(uint64_t broken, uint64_t unread, uint64_t intersections, uint64_t mutations) {
    std::vector<std::string> troubles;
    if (broken != 0)
        troubles.push_back(styled(counted(broken, "broken part"), Style::red));
    if (intersections != 0)
        troubles.push_back(styled(counted(intersections, "intersection"), Style::red));
    if (unread != 0)
        troubles.push_back(styled(counted(unread, "part") + " not read", Style::yellow));
    if (mutations != 0)
        troubles.push_back(counted(mutations, "pending mutation"));
    return troubles;
}

} // namespace

InspectPrinter::InspectPrinter(const std::vector<TableSnapshot>& tables, InspectDetails details, bool lists_all)
    : details_(details) {
    size_t parts = 0;
    for (const TableSnapshot& table : tables)
        parts += table.is_whole ? table.parts.size() : 0;
    if (lists_all || parts + tables.size() <= most_listed_parts)
        return;
    listing_ = Listing::partitions;
    if (tables.size() > most_detailed_tables && !details.columns && !details.files && !details.marks)
        summary_.emplace("lrrrl", std::vector<std::string>{"table", "parts", "rows", "size", ""});
}

void InspectPrinter::print(const TableOverview& overview) {
    const PartTotals totals = overview.active_totals();
    const uint64_t broken = overview.count_faults(ErrorKind::damaged);
    const uint64_t unread = overview.count_faults(ErrorKind::unreadable) + overview.count_faults(ErrorKind::refused);
    if (summary_) {
        summary_->add({printable(overview.table.name), format_count(totals.parts), format_count(totals.rows),
                       format_bytes(totals.bytes),
                       join(troubles_of(broken, unread, overview.intersections.size(), overview.mutations.size()))});
    } else {
        print_table_overview(overview, details_, listing_);
        print_line();
    }
    ++tables_;
    totals_.parts += totals.parts;
    totals_.rows += totals.rows;
    totals_.bytes += totals.bytes;
    broken_parts_ += broken;
    unread_parts_ += unread;
    intersections_ += overview.intersections.size();
    mutations_ += overview.mutations.size();
}

void InspectPrinter::finish() {
    if (summary_) {
        summary_->print();
        print_line();
    }
    if (listing_ != Listing::everything)
        print_line("--all lists every part.");
    const std::vector<std::string> troubles = troubles_of(broken_parts_, unread_parts_, intersections_, mutations_);
    print_line(counted(tables_, "table") + ", " + counted(totals_.parts, "part") + ", " + counted(totals_.rows, "row") +
               ", " + format_bytes(totals_.bytes) + ": " +
               (troubles.empty() ? styled("every part loads", Style::green) : join(troubles)));
}

} // namespace parts::cli
