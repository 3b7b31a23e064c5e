#include "cli/views/inspect_picture.h"
#include "cli/views/inspect_views.h"
#include "cli/views/terminal.h"
#include "lib/inspect/details.h"
#include "lib/wording/wording.h"

#include <fmt/core.h>

#include <algorithm>

namespace parts::cli {
namespace {

constexpr size_t list_indent = 2;
constexpr size_t most_short_partitions = 12;

/// Counts the items of a list, of which a short listing shows only the first.
class ListCutter {
public:
    explicit ListCutter(Listing listing) : limit_(listing == Listing::everything ? SIZE_MAX : 4) {}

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

void print_labelled(std::string_view label, const std::string& text) {
    constexpr size_t label_cells = 16;
    if (!text.empty())
        print_line(styled(fmt::format("  {:<{}}", label, label_cells - 2), Style::dim) + wrap(text, label_cells));
}

void print_keys_and_rows(const TableOverview& overview) {
    if (const TableDefinition* table = overview.table.definition_of_places()) {
        const TableClauses clauses = clauses_of(*table);
        const std::string index = "  (index " + format_bytes(overview.primary_index_bytes()) + ')';
        const bool has_own_primary_key = clauses.primary_key != clauses.sorting_key;
        print_labelled("PARTITION BY", printable(clauses.partition_key));
        print_labelled("ORDER BY", clauses.sorting_key.empty()
                                       ? "tuple()"
                                       : printable(clauses.sorting_key) + (has_own_primary_key ? "" : index));
        print_labelled("PRIMARY KEY", has_own_primary_key ? printable(clauses.primary_key) + index : "");
        print_labelled("TTL", printable(join(clauses.ttl)));
    }
    const RowTotals& rows = overview.rows;
    if (rows.stored() == rows.live && rows.uncounted_parts == 0)
        return;
    const std::string about = rows.expired_is_estimate ? "about " : "";
    std::vector<std::string> counts{about + format_count(rows.live) + " live"};
    if (rows.deleted != 0)
        counts.push_back(format_count(rows.deleted) + " deleted");
    if (rows.expired != 0)
        counts.push_back(about + format_count(rows.expired) + " expired");
    if (rows.uncounted_parts != 0)
        counts.push_back("taking all in " + counted(rows.uncounted_parts, "unread part") + " for live");
    print_labelled("rows", join(counts));
}

std::vector<std::string> part_cells(const ListedPart& listed) {
    const SeenPart& seen = listed.seen;
    std::string type(part_type_name(seen.part));
    if (seen.fault)
        type = styled(seen.is_broken() ? "broken" : "unknown", Style::red);
    return {printable(listed.found.entry), type, format_count(seen.part.rows), format_count(seen.part.mark_count()),
            format_bytes(seen.bytes)};
}

std::vector<std::string> partition_cells(const PartitionOverview& partition) {
    constexpr size_t longest_partition_text = 28;
    const PartTotals& totals = partition.totals;
    const std::string& text = partition.parts.front()->partition;
    return {printable(text.size() > longest_partition_text ? partition.id : text), counted(totals.parts, "part"),
            format_count(totals.rows), format_count(totals.marks), format_bytes(totals.bytes)};
}

/// With pictures of `picture_cells`, or with none.
TextTable partition_table(const std::vector<PartitionOverview>& partitions, bool lists_parts, bool shows_disks,
                          size_t picture_cells) {
    std::vector<std::string> headings{lists_parts ? "partition / part" : "partition", lists_parts ? "type" : "", "rows",
                                      "marks", "size"};
    if (shows_disks)
        headings.emplace_back("disk");
    TextTable rows(std::string(lists_parts ? "llrrrl" : "lrrrrl") + (shows_disks ? "l" : ""), headings);
    uint64_t most_bytes = 0;
    for (const PartitionOverview& partition : partitions)
        most_bytes = std::max(most_bytes, partition.totals.bytes);
    for (const PartitionOverview& partition : partitions) {
        std::vector<std::string> cells = partition_cells(partition);
        std::set<std::string> disks;
        for (const ListedPart* listed : partition.parts)
            disks.insert(printable(listed->found.disk));
        for (std::string& cell : cells)
            cell = lists_parts ? styled(cell, Style::bold) : cell;
        if (shows_disks)
            cells.push_back(lists_parts ? "" : join({disks.begin(), disks.end()}));
        if (picture_cells != 0)
            cells.push_back(partition_picture(partition, most_bytes, picture_cells));
        rows.add(std::move(cells));
        if (!lists_parts)
            continue;
        for (const ListedPart* listed : partition.parts) {
            cells = part_cells(*listed);
            cells.front().insert(0, list_indent, ' ');
            if (shows_disks)
                cells.push_back(printable(listed->found.disk));
            rows.add(std::move(cells));
        }
    }
    return rows;
}

void print_partitions(const TableOverview& overview, Listing listing) {
    std::vector<PartitionOverview> partitions = overview.active_partitions();
    const size_t count = partitions.size();
    if (count == 0)
        return;
    const bool lists_parts = listing == Listing::everything;
    PartTotals others;
    if (!lists_parts && count > most_short_partitions) {
        std::ranges::stable_sort(partitions, std::greater(), [](const PartitionOverview& partition) {
            return std::pair(partition.totals.parts, partition.totals.bytes);
        });
        for (const PartitionOverview& partition : std::span(partitions).subspan(most_short_partitions)) {
            others.parts = std::max(others.parts, partition.totals.parts);
            others.bytes += partition.totals.bytes;
        }
        partitions.resize(most_short_partitions);
        std::ranges::sort(partitions, {}, &PartitionOverview::id);
    }
    const bool shows_disks = std::ranges::any_of(overview.parts, [](const ListedPart& listed) {
        return listed.active && !listed.found.disk.empty() && listed.found.disk != "default";
    });
    const size_t text_cells = partition_table(partitions, lists_parts, shows_disks, 0).width();
    const size_t picture_cells = terminal_width() - std::min(terminal_width(), text_cells);
    print_line();
    partition_table(partitions, lists_parts, shows_disks, picture_cells).print();
    if (partitions.size() != count)
        print_line(styled("... and " + format_bytes(others.bytes) + " in " +
                              counted(count - partitions.size(), "partition") + " of at most " +
                              counted(others.parts, "part"),
                          Style::dim));
    if (picture_cells != 0)
        print_line(partition_picture_legend());
}

std::string projection_cell(const ListedPart& listed, const std::string& projection) {
    const SeenPart* seen = listed.seen.find_projection(projection);
    if (seen == nullptr)
        return styled("missing", Style::yellow);
    return seen->fault ? styled(seen->is_broken() ? "broken" : "unknown", Style::red) : styled("yes", Style::green);
}

/// A projection or an index that some part lacks.
struct MatrixColumn {
    std::string name;
    std::optional<size_t> index; ///< In TableOverview::indexes.

    [[nodiscard]] std::string cell(const ListedPart& listed) const {
        if (!index)
            return projection_cell(listed, name);
        if (listed.index_bytes.empty())
            return styled("unknown", Style::red);
        return listed.index_bytes[*index] ? styled("yes", Style::green) : styled("missing", Style::yellow);
    }
};

/// As many columns side by side as the terminal has room for, then the next ones below.
void print_matrix(const TableOverview& overview) {
    constexpr size_t widest_cell = std::string_view("missing").size();
    std::vector<MatrixColumn> columns;
    for (const ProjectionCoverage& projection : overview.projections)
        if (!projection.missing_from.empty() || !projection.broken_in.empty())
            columns.push_back({projection.name});
    for (size_t i = 0; i < overview.indexes.size(); ++i)
        if (!overview.indexes[i].missing_from.empty())
            columns.push_back({overview.indexes[i].definition->name, i});
    const std::string corner = "materialized in";
    size_t name_width = corner.size();
    for (const ListedPart& listed : overview.parts)
        if (listed.holds_rows())
            name_width = std::max(name_width, display_width(printable(listed.found.entry)));
    for (size_t first = 0, last = 0; first < columns.size(); first = last) {
        std::vector<std::string> headings = {corner};
        for (size_t width = name_width; last < columns.size(); ++last) {
            const std::string name = printable(columns[last].name);
            width += 2 + std::max(display_width(name), widest_cell);
            if (width > terminal_width() && last != first)
                break;
            headings.push_back(name);
        }
        TextTable matrix(std::string(headings.size(), 'l'), headings);
        for (const ListedPart& listed : overview.parts) {
            if (!listed.holds_rows())
                continue;
            std::vector<std::string> cells = {printable(listed.found.entry)};
            for (size_t i = first; i < last; ++i)
                cells.push_back(columns[i].cell(listed));
            matrix.add(std::move(cells));
        }
        print_line();
        matrix.print();
    }
}

void print_projections_and_indexes(const TableOverview& overview) {
    if (overview.projections.empty() && overview.indexes.empty())
        return;
    const std::string of_all = " of " + format_count(std::ranges::count_if(overview.parts, &ListedPart::holds_rows));
    TextTable rows("lrrl", {"projection or index", "parts", "size", ""});
    for (const ProjectionCoverage& coverage : overview.projections) {
        const PartTotals& whole = coverage.materialized;
        rows.add({printable(coverage.name), format_count(whole.parts) + of_all, format_bytes(whole.bytes),
                  (coverage.declared.value_or(true) ? "" : styled("undeclared ", Style::red)) + "projection, " +
                      counted(whole.rows, "row")});
    }
    for (const IndexCoverage& index : overview.indexes)
        rows.add({printable(index.definition->name), format_count(index.parts) + of_all, format_bytes(index.bytes),
                  printable(index.definition->type + " of " + key_text(index.definition->key))});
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
    print_keys_and_rows(overview);
    print_partitions(overview, listing);
    print_projections_and_indexes(overview);
    if (listing == Listing::everything)
        print_matrix(overview);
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
