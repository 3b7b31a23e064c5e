#include "cli/inspect_views.h"
#include "cli/terminal.h"
#include "lib/inspect/details.h"
#include "lib/wording/wording.h"

#include <algorithm>

namespace parts::cli {
namespace {

constexpr size_t list_indent = 2;

void print_section(std::string_view title) {
    print_line();
    print_line(styled(title, Style::bold));
}

void print_list_item(const std::string& text) {
    print_line("  " + wrap(printable(text), 2 * list_indent));
}

void print_table_heading(const TableOverview& overview) {
    const FoundTable& table = overview.table;
    const TableDefinition* definition = overview.table.definition_of_places();
    std::string title = table.name + (table.projection.empty() ? "" : ", projection " + table.projection);
    print_line(styled(printable(title), Style::bold) + (table.is_detached ? "  detached" : "") +
               (definition != nullptr ? "  " + definition->engine.name : ""));
    const PartTotals totals = overview.active_totals();
    print_line(counted(totals.parts, table.is_whole && !table.is_detached ? "active part" : "part") + ", " +
               counted(totals.rows, "row") + ", " + format_bytes(totals.bytes));
}

std::vector<std::string> part_cells(const ListedPart& listed) {
    const SeenPart& seen = listed.seen;
    std::string type(part_type_name(seen.part));
    if (seen.fault)
        type = styled(seen.fault->kind == ErrorKind::damaged ? "broken" : "unknown", Style::red);
    return {printable(listed.found.entry), type, format_count(seen.part.rows), format_count(seen.part.mark_count()),
            format_bytes(seen.bytes)};
}

void print_partitions(const TableOverview& overview) {
    constexpr size_t longest_partition_text = 28;
    TextTable rows("llrrr", {"partition / part", "type", "rows", "marks", "size"});
    std::vector<const ListedPart*> active;
    for (const ListedPart& listed : overview.parts)
        if (listed.active)
            active.push_back(&listed);
    for (auto first = active.begin(); first != active.end();) {
        const auto last = std::find_if(first, active.end(), [&](const ListedPart* listed) {
            return listed->found.place.name.partition != (*first)->found.place.name.partition;
        });
        PartTotals totals;
        std::for_each(first, last, [&](const ListedPart* listed) { totals.add(listed->seen); });
        const std::string& value = (*first)->partition;
        const std::string& label = value.size() > longest_partition_text ? (*first)->found.place.name.partition : value;
        std::vector<std::string> cells = {printable(label), counted(totals.parts, "part"), format_count(totals.rows),
                                          format_count(totals.marks), format_bytes(totals.bytes)};
        for (std::string& cell : cells)
            cell = styled(cell, Style::bold);
        rows.add(std::move(cells));
        for (; first != last; ++first) {
            cells = part_cells(**first);
            cells.front().insert(0, list_indent, ' ');
            rows.add(std::move(cells));
        }
    }
    if (!active.empty()) {
        print_line();
        rows.print();
    }
}

std::string matrix_cell(const ListedPart& listed, const std::string& projection) {
    const SeenPart* seen = listed.seen.find_projection(projection);
    if (seen == nullptr)
        return styled("missing", Style::yellow);
    return seen->fault ? styled("broken", Style::red) : styled("yes", Style::green);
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
    TextTable rows("lrrrrl", {"projection", "parts", "rows", "marks", "size", ""});
    for (const ProjectionReach& reach : overview.projections) {
        const PartTotals& whole = reach.materialized;
        rows.add({printable(reach.name),
                  format_count(whole.parts) + " of " +
                      format_count(whole.parts + reach.missing_from.size() + reach.broken_in.size()),
                  format_count(whole.rows), format_count(whole.marks), format_bytes(whole.bytes),
                  reach.declared.value_or(true) ? "" : styled("undeclared", Style::red)});
    }
    print_line();
    rows.print();
}

void print_inactive_parts(const TableOverview& overview, PartState state, const std::string& noun) {
    TextTable rows("lrrl");
    PartTotals totals;
    for (const ListedPart& listed : overview.parts) {
        if (listed.active || listed.found.state != state)
            continue;
        totals.add(listed.seen);
        std::string remark = listed.found.covered_by.empty() ? "" : "by " + printable(listed.found.covered_by);
        if (listed.seen.fault && state != PartState::temporary)
            remark = styled("broken", Style::red) + (remark.empty() ? "" : ", " + remark);
        rows.add({printable(listed.found.entry), counted(listed.seen.part.rows, "row"), format_bytes(listed.seen.bytes),
                  remark});
    }
    if (totals.parts != 0) {
        print_section(counted(totals.parts, noun) + ", " + format_bytes(totals.bytes));
        rows.print(list_indent);
    }
}

/// The path within the table, which the heading has named.
std::string short_fault_text(const TableOverview& overview, Error fault) {
    if (fault.file.starts_with(overview.table.directory + '/'))
        fault.file.erase(0, overview.table.directory.size() + 1);
    return fault.message();
}

void print_table_troubles(const TableOverview& overview) {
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
    if (!troubles.empty())
        print_section("Faults (parts check finds all, with remedies)");
    std::ranges::for_each(troubles, print_list_item);
    if (!overview.mutations.empty())
        print_section("Pending mutations");
    for (const PendingMutation& mutation : overview.mutations)
        print_list_item(std::to_string(mutation.number) + ", on " + counted(mutation.parts, "part") + ": " +
                        mutation.commands);
}

void print_column_sizes(const TableOverview& overview) {
    TextTable rows("rrrrl", {"compressed", "uncompressed", "parts", "sparse", "column"});
    for (const ColumnSize& size : column_sizes(overview))
        rows.add({format_bytes(size.compressed), size.uncompressed ? format_bytes(*size.uncompressed) : "-",
                  format_count(size.parts), size.sparse_parts != 0 ? format_count(size.sparse_parts) : "-",
                  printable(size.column.name) + ' ' + styled(printable(size.column.type->name), Style::dim)});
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

void print_table_overview(const TableOverview& overview, InspectDetails details) {
    print_table_heading(overview);
    print_partitions(overview);
    if (!overview.projections.empty() && overview.active_totals().parts != 0) {
        print_projection_matrix(overview);
        print_projection_totals(overview);
    }
    if (details.columns)
        print_column_sizes(overview);
    print_inactive_parts(overview, PartState::covered, "covered part");
    print_inactive_parts(overview, PartState::temporary, "temporary part");
    print_inactive_parts(overview, PartState::detached, "detached part");
    print_table_troubles(overview);
    for (const ListedPart& listed : overview.parts)
        if (listed.active)
            print_part_details(listed.found.entry, listed.seen, overview.table.definition_of_places(), details);
}

} // namespace parts::cli
