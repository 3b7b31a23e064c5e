#include "cli/views/inspect_views.h"
#include "lib/wording/wording.h"

#include <algorithm>

// What needs attention and what can be freed, each with its remedy.

namespace parts::cli {
namespace {

constexpr size_t most_short_items = 8;
constexpr size_t most_short_remedy_lines = 4;

/// Broken with backslashes, so that it can be pasted.
std::vector<std::string> command_lines(const ShellWords& words, size_t indent) {
    const std::string continuation = " \\";
    std::vector<std::string> lines;
    for (const std::string& word : words) {
        const std::string shown = printable(word);
        if (lines.empty()) {
            lines.push_back(shown);
        } else if (indent + display_width(lines.back() + ' ' + shown + continuation) <= terminal_width()) {
            lines.back() += ' ' + shown;
        } else {
            lines.back() += continuation;
            lines.push_back("  " + shown);
        }
    }
    return lines;
}

/// The commands where they can run, else the statements.
void print_remedy(const Remedy& remedy, size_t indent, Listing listing) {
    std::vector<std::string> lines;
    for (const ShellWords& command : remedy.commands)
        std::ranges::move(command_lines(command, indent), std::back_inserter(lines));
    if (remedy.commands.empty())
        for (const std::string& statement : remedy.statements)
            lines.push_back(printable(statement) + ';');
    const std::string margin(indent, ' ');
    if (listing != Listing::everything && lines.size() > most_short_remedy_lines)
        return print_line(margin +
                          styled("--all prints the " + counted(lines.size(), "line") + " that do it", Style::dim));
    for (const std::string& line : lines)
        print_line(margin + styled(line, Style::cyan));
}

void print_reclaimable(const Reclaimable& item, uint64_t most_bytes, Listing listing) {
    constexpr size_t bar_cells = 8;
    constexpr size_t size_cells = 12;
    constexpr size_t indent = 4;
    const std::string size = (item.is_estimate ? "~" : "") + format_bytes(item.freed_bytes);
    std::string bar = block_bar(item.freed_bytes, most_bytes, bar_cells, "█");
    bar.append(bar_cells - display_width(bar), ' ');
    const std::string lead = std::string(size_cells - size.size(), ' ') + size + ' ' + bar + ' ';
    print_line(lead + styled(wrap(printable(item.title), display_width(lead)), Style::bold));
    std::string text = "You lose " + item.loss + '.';
    if (item.linked_bytes != 0)
        text += " Hard links in " + item.linked_by + " keep " + format_bytes(item.linked_bytes) + " more.";
    print_line(std::string(indent, ' ') + wrap(printable(text), indent));
    print_remedy(item.remedy, indent, listing);
}

void write_remedy(JsonWriter& json, const Remedy& remedy) {
    json.key("commands").begin_array();
    for (const ShellWords& command : remedy.commands)
        json.value(join(command, " "));
    json.end().field("statements", remedy.statements);
}

} // namespace

void print_concerns(const std::vector<Concern>& concerns, Listing listing) {
    if (concerns.empty())
        return;
    print_line(styled("Needs attention", Style::bold));
    const size_t shown = listing == Listing::everything ? concerns.size() : std::min(concerns.size(), most_short_items);
    for (const Concern& concern : std::span(concerns).first(shown)) {
        print_line(styled("! ", Style::yellow) + wrap(printable(concern.text), 2));
        print_remedy(concern.remedy, 4, listing);
    }
    if (shown != concerns.size())
        print_line(styled("... and " + format_count(concerns.size() - shown) + " more", Style::dim));
    print_line();
}

void print_data_root_space(const DataRootSpace& space, Listing listing) {
    const std::vector<Reclaimable>& items = space.reclaimable;
    print_line(styled(
        wrap(format_bytes(space.total_bytes) + " on disk, " + format_bytes(space.active_bytes) +
                 " of it in your tables' active parts. " +
                 (items.empty() ? "Nothing can be freed." : format_bytes(space.reclaimable_bytes) + " can be freed:"),
             0),
        Style::bold));
    const size_t shown = listing == Listing::everything ? items.size() : std::min(items.size(), most_short_items);
    uint64_t other_bytes = 0;
    for (size_t i = 0; i < items.size(); ++i) {
        if (i < shown)
            print_reclaimable(items[i], items.front().freed_bytes, listing);
        else
            other_bytes += items[i].freed_bytes;
    }
    if (shown != items.size())
        print_line(
            styled("... and " + format_bytes(other_bytes) + " in " + format_count(items.size() - shown) + " more",
                   Style::dim));
    if (!space.unmeasured.empty())
        print_line(wrap(printable("Not measured: " + join_first(space.unmeasured) + '.'), 0));
    print_line();
}

void write_concerns(JsonWriter& json, const std::vector<Concern>& concerns) {
    json.key("attention").begin_array();
    for (const Concern& concern : concerns) {
        json.begin_object().field("kind", concern.kind).field("message", concern.text);
        write_remedy(json, concern.remedy);
        json.end();
    }
    json.end();
}

void write_data_root_space(JsonWriter& json, const DataRootSpace& space) {
    json.begin_object()
        .field("path", space.path)
        .field("total_bytes", space.total_bytes)
        .field("active_bytes", space.active_bytes)
        .field("reclaimable_bytes", space.reclaimable_bytes)
        .field("unmeasured", space.unmeasured);
    json.key("reclaimable").begin_array();
    for (const Reclaimable& item : space.reclaimable) {
        json.begin_object()
            .field("kind", item.kind)
            .field("table", item.table.empty() ? std::nullopt : std::optional(item.table))
            .field("title", item.title)
            .field("bytes_freed", item.freed_bytes)
            .field("bytes_linked_elsewhere", item.linked_bytes)
            .field("linked_by", item.linked_by.empty() ? std::nullopt : std::optional(item.linked_by))
            .field("is_estimate", item.is_estimate)
            .field("loss", item.loss)
            .field("paths", item.paths);
        write_remedy(json, item.remedy);
        json.end();
    }
    json.end().end();
}

} // namespace parts::cli
