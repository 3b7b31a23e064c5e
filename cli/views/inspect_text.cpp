#include "cli/views/inspect_views.h"
#include "cli/views/terminal.h"
#include "lib/inspect/details.h"
#include "lib/wording/wording.h"

#include <fmt/core.h>

#include <algorithm>

namespace parts::cli {
namespace {

constexpr size_t list_indent = 2;
constexpr size_t most_short_partitions = 24;

/// Counts the items of a list, of which a short listing shows only the first.
class ListCutter {
public:
    explicit ListCutter(Listing listing) : limit_(listing == Listing::everything ? SIZE_MAX : 8) {}

    bool admits() { return ++count_ <= limit_; }
    void print_rest() const {
        if (count_ > limit_)
            print_line(styled("  ... and " + format_count(count_ - limit_) + " more", Style::dim));
    }

private:
    size_t limit_;
    size_t count_ = 0;
};

void print_section(std::string_view title) {
    print_line();
    print_line(styled(title, Style::bold));
}

void print_list(std::string_view title, const std::vector<std::string>& items, Listing listing) {
    if (!items.empty())
        print_section(title);
    ListCutter cutter(listing);
    for (const std::string& item : items)
        if (cutter.admits())
            print_line("  " + wrap(printable(item), 2 * list_indent));
    cutter.print_rest();
}

void print_table_heading(const TableOverview& overview) {
    const FoundTable& table = overview.table;
    const TableDefinition* definition = overview.table.definition_of_places();
    std::string title = table.name + (table.projection.empty() ? "" : ", projection " + table.projection);
    print_line(styled(printable(title), Style::bold) + (table.is_detached ? "  detached" : "") +
               (table.is_dropped ? "  dropped" : "") + (definition != nullptr ? "  " + definition->engine.name : ""));
    const PartTotals totals = overview.active_totals();
    print_line(counted(totals.parts, table.is_whole && !table.is_detached ? "active part" : "part") + ", " +
               counted(totals.rows, "row") + ", " + format_bytes(totals.bytes));
}

std::vector<std::string> part_cells(const ListedPart& listed) {
    const SeenPart& seen = listed.seen;
    std::string type(part_type_name(seen.part));
    if (seen.fault)
        type = styled(seen.is_broken() ? "broken" : "unknown", Style::red);
    return {printable(listed.found.entry), type, format_count(seen.part.rows), format_count(seen.part.mark_count()),
            format_bytes(seen.bytes)};
}

using Partition = std::vector<const ListedPart*>;

/// Without patch parts, unless the user named them.
std::vector<Partition> active_partitions(const TableOverview& overview) {
    std::vector<Partition> partitions;
    for (const ListedPart& listed : overview.parts) {
        const PartName& name = listed.found.place.name;
        if (!listed.active || (name.is_patch() && !listed.found.selected))
            continue;
        if (partitions.empty() || partitions.back().front()->found.place.name.partition != name.partition)
            partitions.emplace_back();
        partitions.back().push_back(&listed);
    }
    return partitions;
}

std::vector<std::string> partition_cells(const Partition& partition) {
    constexpr size_t longest_partition_text = 28;
    PartTotals totals;
    for (const ListedPart* listed : partition)
        totals.add(listed->seen);
    const ListedPart& first = *partition.front();
    return {
        printable(first.partition.size() > longest_partition_text ? first.found.place.name.partition : first.partition),
        counted(totals.parts, "part"), format_count(totals.rows), format_count(totals.marks),
        format_bytes(totals.bytes)};
}

void print_partitions(const TableOverview& overview, Listing listing) {
    std::vector<Partition> partitions = active_partitions(overview);
    const size_t count = partitions.size();
    if (count == 0)
        return;
    const bool lists_parts = listing == Listing::everything;
    if (!lists_parts && count > most_short_partitions) {
        std::ranges::stable_sort(partitions, std::greater(), &Partition::size);
        partitions.resize(most_short_partitions);
    }
    const bool shows_disks = std::ranges::any_of(overview.parts, [](const ListedPart& listed) {
        return listed.active && !listed.found.disk.empty() && listed.found.disk != "default";
    });
    TextTable rows(lists_parts ? "llrrrl" : "lrrrrl",
                   {lists_parts ? "partition / part" : "partition", lists_parts ? "type" : "", "rows", "marks", "size",
                    shows_disks ? "disk" : ""});
    for (const Partition& partition : partitions) {
        std::vector<std::string> cells = partition_cells(partition);
        std::set<std::string> disks;
        for (const ListedPart* listed : partition)
            disks.insert(printable(listed->found.disk));
        for (std::string& cell : cells)
            cell = lists_parts ? styled(cell, Style::bold) : cell;
        if (shows_disks && !lists_parts)
            cells.push_back(join({disks.begin(), disks.end()}));
        rows.add(std::move(cells));
        for (const ListedPart* listed : lists_parts ? partition : Partition()) {
            cells = part_cells(*listed);
            cells.front().insert(0, list_indent, ' ');
            if (shows_disks)
                cells.push_back(printable(listed->found.disk));
            rows.add(std::move(cells));
        }
    }
    print_line();
    rows.print();
    if (partitions.size() != count)
        print_line(styled("... and " + counted(count - partitions.size(), "partition") + " of at most " +
                              counted(partitions.back().size(), "part"),
                          Style::dim));
}

std::string matrix_cell(const ListedPart& listed, const std::string& projection) {
    const SeenPart* seen = listed.seen.find_projection(projection);
    if (seen == nullptr)
        return styled("missing", Style::yellow);
    return seen->fault ? styled(seen->is_broken() ? "broken" : "unknown", Style::red) : styled("yes", Style::green);
}

/// As many projections side by side as the terminal has room for, then the next ones below.
void print_projection_matrix(const TableOverview& overview) {
    constexpr size_t widest_cell = std::string_view("missing").size();
    const std::string corner = "materialized in";
    size_t name_width = corner.size();
    for (const ListedPart& listed : overview.parts)
        if (listed.needs_projections())
            name_width = std::max(name_width, display_width(printable(listed.found.entry)));
    for (size_t first = 0, last = 0; first < overview.projections.size(); first = last) {
        std::vector<std::string> headings = {corner};
        for (size_t width = name_width; last < overview.projections.size(); ++last) {
            const std::string name = printable(overview.projections[last].name);
            width += 2 + std::max(display_width(name), widest_cell);
            if (width > terminal_width() && last != first)
                break;
            headings.push_back(name);
        }
        TextTable matrix(std::string(headings.size(), 'l'), headings);
        for (const ListedPart& listed : overview.parts) {
            if (!listed.needs_projections())
                continue;
            std::vector<std::string> cells = {printable(listed.found.entry)};
            for (size_t i = first; i < last; ++i)
                cells.push_back(matrix_cell(listed, overview.projections[i].name));
            matrix.add(std::move(cells));
        }
        print_line();
        matrix.print();
    }
}

void print_projection_totals(const TableOverview& overview) {
    const auto needing = std::ranges::count_if(overview.parts, &ListedPart::needs_projections);
    TextTable rows("lrrrrl", {"projection", "parts", "rows", "marks", "size", ""});
    for (const ProjectionCoverage& coverage : overview.projections) {
        const PartTotals& whole = coverage.materialized;
        rows.add({printable(coverage.name), format_count(whole.parts) + " of " + format_count(needing),
                  format_count(whole.rows), format_count(whole.marks), format_bytes(whole.bytes),
                  coverage.declared.value_or(true) ? "" : styled("undeclared", Style::red)});
    }
    print_line();
    rows.print();
}

void print_inactive_parts(const TableOverview& overview, PartState state, const std::string& noun, Listing listing) {
    ListCutter cutter(listing);
    TextTable rows("lrrl");
    PartTotals totals;
    for (const ListedPart& listed : overview.parts) {
        if (listed.active || listed.found.state != state)
            continue;
        totals.add(listed.seen);
        if (!cutter.admits())
            continue;
        std::string remark = listed.found.covered_by.empty() ? "" : "by " + printable(listed.found.covered_by);
        if (listed.seen.is_broken() && state != PartState::temporary)
            remark = styled("broken", Style::red) + (remark.empty() ? "" : ", " + remark);
        rows.add({printable(listed.found.entry), counted(listed.seen.part.rows, "row"), format_bytes(listed.seen.bytes),
                  remark});
    }
    if (totals.parts != 0) {
        print_section(counted(totals.parts, noun) + ", " + format_bytes(totals.bytes));
        rows.print(list_indent);
        cutter.print_rest();
    }
}

/// The path within the table, which the heading has named.
std::string short_fault_text(const TableOverview& overview, Error fault) {
    if (fault.file.starts_with(overview.table.directory + '/'))
        fault.file.erase(0, overview.table.directory.size() + 1);
    return fault.message();
}

void print_table_troubles(const TableOverview& overview, Listing listing) {
    std::vector<std::string> troubles;
    for (const ListedPart& listed : overview.parts) {
        if (listed.active && listed.seen.fault)
            troubles.push_back(short_fault_text(overview, *listed.seen.fault));
        for (const SeenPart& projection : listed.seen.projections)
            if (listed.active && projection.fault)
                troubles.push_back(short_fault_text(overview, *projection.fault));
    }
    for (const auto& [first, second] : overview.intersections)
        troubles.push_back(std::string(first).append(" intersects ").append(second));
    print_list("Faults (parts check finds all, with remedies)", troubles, listing);
}

void print_pending_work(const TableOverview& overview, Listing listing) {
    std::vector<std::string> items;
    for (const PendingWork& mutation : overview.mutations)
        items.push_back(std::to_string(mutation.version) + ", on " + counted(mutation.parts, "part") + ": " +
                        mutation.commands);
    print_list("Pending mutations", items, listing);
    items.clear();
    for (const PendingWork& patch : overview.patches)
        items.push_back(patch.name + (patch.parts == 0 ? ", applied" : ", on " + counted(patch.parts, "part")));
    print_list("Patch parts", items, listing);
}

void print_column_sizes(const TableOverview& overview) {
    TextTable rows("rrrrll", {"size", "plain", "ratio", "parts", "codec", "column"});
    for (const ColumnSize& size : column_sizes(overview)) {
        const double ratio =
            static_cast<double>(size.uncompressed) / static_cast<double>(std::max<uint64_t>(size.compressed, 1));
        const std::string sparse = size.sparse_parts != 0 ? ", sparse in " + format_count(size.sparse_parts) : "";
        rows.add({format_bytes(size.compressed), format_bytes(size.uncompressed),
                  size.uncompressed != 0 ? fmt::format("{:.1f}", ratio) : "-", format_count(size.parts),
                  size.codecs.empty() ? "-" : join({size.codecs.begin(), size.codecs.end()}, " or "),
                  printable(size.column.name) + ' ' + styled(printable(size.column.type->name) + sparse, Style::dim)});
    }
    print_line();
    rows.print();
}

void print_part_details(const std::string& title, const SeenPart& seen, const TableDefinition* table,
                        InspectDetails details) {
    const Part& part = seen.part;
    if (details.files) {
        TextTable rows("rrl", {"size", "uncompressed", "file"});
        for (const FileChecksum& file : files_of(part))
            rows.add({format_bytes(file.size), file.is_compressed ? format_bytes(file.uncompressed_size) : "-",
                      printable(file.name)});
        print_section("Files of " + printable(title));
        rows.print(list_indent);
    }
    if (details.marks) {
        const auto keys = mark_keys(seen, table);
        TextTable rows("rrrl", {"mark", "first row", "rows", keys.empty() ? "" : "key"});
        for (size_t mark = 0; mark < part.mark_count(); ++mark)
            rows.add({std::to_string(mark), format_count(part.granule_starts[mark]),
                      mark < part.granule_count() ? format_count(part.granule_rows(mark)) : "final",
                      keys.empty() ? "" : printable(join(keys[mark]))});
        print_section("Marks of " + printable(title));
        rows.print(list_indent);
    }
    for (const SeenPart& projection : seen.projections) {
        const auto* declared = table != nullptr ? table->find_projection(projection.part.projection) : nullptr;
        print_part_details(title + '/' + base_name(projection.part.directory), projection,
                           declared != nullptr ? declared->table.get() : nullptr, details);
    }
}

} // namespace

void print_table_overview(const TableOverview& overview, InspectDetails details, Listing listing) {
    print_table_heading(overview);
    print_partitions(overview, listing);
    if (!overview.projections.empty() && overview.active_totals().parts != 0) {
        if (listing == Listing::everything)
            print_projection_matrix(overview);
        print_projection_totals(overview);
    }
    if (details.columns)
        print_column_sizes(overview);
    print_inactive_parts(overview, PartState::covered, "covered part", listing);
    print_inactive_parts(overview, PartState::temporary, "temporary part", listing);
    print_inactive_parts(overview, PartState::detached, "detached part", listing);
    print_table_troubles(overview, listing);
    print_pending_work(overview, listing);
    for (const ListedPart& listed : overview.parts)
        if (listed.active)
            print_part_details(listed.found.entry, listed.seen, overview.table.definition_of_places(), details);
}

} // namespace parts::cli
