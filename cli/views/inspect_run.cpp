#include "cli/views/inspect_views.h"
#include "lib/table/origin.h"
#include "lib/wording/wording.h"

#include <algorithm>

namespace parts::cli {
namespace {

constexpr size_t most_listed_parts = 12;
constexpr size_t most_detailed_tables = 10;
constexpr size_t most_summary_lines = 12;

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
    if (lists_all)
        return;
    size_t parts = 0;
    bool has_data_root = false;
    for (const TableSnapshot& table : tables) {
        parts += table.is_whole ? table.parts.size() : 0;
        has_data_root = has_data_root || table.origin->is_whole_server;
    }
    summarizes_ = tables.size() > (has_data_root ? 1 : most_detailed_tables) && !details.columns && !details.files &&
                  !details.marks;
    if (summarizes_ || parts > most_listed_parts)
        listing_ = Listing::partitions;
}

void InspectPrinter::add_summary_line(const TableOverview& overview, std::vector<std::string> remarks) {
    const PartTotals totals = overview.active_totals();
    const RowTotals& rows = overview.rows;
    const bool has_troubles = !remarks.empty();
    if (overview.table.is_dropped)
        remarks.emplace_back("dropped");
    if (rows.deleted != 0)
        remarks.push_back(format_percent(rows.deleted, rows.stored()) + " deleted");
    if (rows.expired != 0)
        remarks.push_back(format_percent(rows.expired, rows.stored()) + " expired");
    summary_.push_back({{printable(overview.table.name), format_count(totals.parts), format_count(totals.rows),
                         format_bytes(totals.bytes), join(remarks)},
                        totals.bytes,
                        has_troubles});
}

void InspectPrinter::print(const TableOverview& overview, const std::vector<Concern>& concerns) {
    const PartTotals totals = overview.active_totals();
    const uint64_t broken = overview.count_faults(ErrorKind::damaged);
    const uint64_t unread = overview.count_faults(ErrorKind::unreadable) + overview.count_faults(ErrorKind::refused);
    std::vector<Concern> shown;
    std::ranges::copy_if(concerns, std::back_inserter(shown), [&](const Concern& concern) {
        return !concern.is_about_space || !overview.table.origin->is_whole_server;
    });
    if (summarizes_) {
        add_summary_line(overview,
                         troubles_of(broken, unread, overview.intersections.size(), overview.mutations.size()));
        for (Concern& concern : shown) {
            concern.text.insert(0, overview.table.name + ": ");
            summary_concerns_.push_back(std::move(concern));
        }
    } else {
        print_table_overview(overview, details_, listing_);
        print_line();
        print_concerns(shown, listing_);
    }
    ++tables_;
    totals_.parts += totals.parts;
    totals_.rows += totals.rows;
    totals_.bytes += totals.bytes;
    broken_parts_ += broken;
    unread_parts_ += unread;
    intersections_ += overview.intersections.size();
    mutations_ += overview.mutations.size();
    concerns_ += shown.size();
}

void InspectPrinter::print_summary() {
    std::ranges::stable_sort(summary_, std::greater(), &SummaryLine::bytes);
    TextTable lines("lrrrl", {"table", "parts", "rows", "size", ""});
    uint64_t other_tables = 0;
    uint64_t other_bytes = 0;
    for (size_t i = 0; i < summary_.size(); ++i) {
        if (i < most_summary_lines || summary_[i].has_troubles) {
            lines.add(summary_[i].cells);
        } else {
            ++other_tables;
            other_bytes += summary_[i].bytes;
        }
    }
    lines.print();
    if (other_tables != 0)
        print_line(styled("... and " + format_bytes(other_bytes) + " in " + counted(other_tables, "smaller table"),
                          Style::dim));
    print_line();
    print_concerns(summary_concerns_, listing_);
}

void InspectPrinter::finish(const std::vector<DataRootSpace>& data_roots) {
    if (summarizes_)
        print_summary();
    for (const DataRootSpace& space : data_roots)
        print_data_root_space(space, listing_);
    if (listing_ != Listing::everything)
        print_line(styled("--all lists every part.", Style::dim));
    std::vector<std::string> verdict = troubles_of(broken_parts_, unread_parts_, intersections_, mutations_);
    if (verdict.empty())
        verdict.push_back(concerns_ == 0
                              ? styled("every part loads", Style::green)
                              : styled(counted(concerns_, "thing needs", "things need") + " attention", Style::yellow));
    print_line(counted(tables_, "table") + ", " + counted(totals_.parts, "part") + ", " + counted(totals_.rows, "row") +
               ", " + format_bytes(totals_.bytes) + ": " + join(verdict));
}

} // namespace parts::cli
