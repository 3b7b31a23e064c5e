#include "cli/views/terminal.h"

#include "cli/views/progress.h"
#include "formats/base/error.h"

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <fmt/core.h>
#include <sys/ioctl.h>
#include <unistd.h>
#include <utf8proc.h>

namespace parts::cli {
namespace {

[[noreturn]] void fail_to_print() {
    throw Error::output(std::strerror(errno)).in("standard output");
}

bool colour_wanted() {
    const char* no_colour = std::getenv("NO_COLOR");
    return isatty(STDOUT_FILENO) != 0 && (no_colour == nullptr || *no_colour == '\0');
}

} // namespace

Character first_character(std::string_view text) {
    Character character;
    const auto bytes = utf8proc_iterate(reinterpret_cast<const uint8_t*>(text.data()),
                                        static_cast<utf8proc_ssize_t>(text.size()), &character.code);
    character.bytes = bytes > 0 ? static_cast<size_t>(bytes) : 1;
    return character;
}

void print(std::string_view text) {
    if (!text.empty() && std::fwrite(text.data(), 1, text.size(), stdout) != text.size())
        fail_to_print();
}

void print_line(std::string_view text) {
    print(text);
    print("\n");
}

void flush_output() {
    if (std::fflush(stdout) != 0)
        fail_to_print();
}

void print_notice(std::string_view text) {
    erase_progress();
    std::fflush(stdout);
    std::string shown = "parts: ";
    for (size_t begin = 0; begin <= text.size();) {
        const size_t end = std::min(text.find('\n', begin), text.size());
        shown += printable(text.substr(begin, end - begin)) + "\n";
        begin = end + 1;
    }
    std::fputs(shown.c_str(), stderr);
}

std::string styled(std::string_view text, Style style) {
    static const bool coloured = colour_wanted();
    constexpr std::array codes = {1, 2, 31, 32, 33, 36};
    return coloured ? fmt::format("\x1b[{}m{}\x1b[0m", codes[static_cast<size_t>(style)], text) : std::string(text);
}

std::string printable(std::string_view text) {
    std::string shown;
    while (!text.empty()) {
        const auto [code, bytes] = first_character(text);
        if (code < 0x20 || (code >= 0x7f && code < 0xa0)) {
            for (const char byte : text.substr(0, bytes))
                shown += fmt::format("\\x{:02X}", static_cast<uint8_t>(byte));
        } else {
            shown += text.substr(0, bytes);
        }
        text.remove_prefix(bytes);
    }
    return shown;
}

size_t display_width(std::string_view text) {
    size_t width = 0;
    while (!text.empty()) {
        if (text.front() == '\x1b') {
            text.remove_prefix(std::min(text.find('m'), text.size() - 1) + 1);
            continue;
        }
        const auto [code, bytes] = first_character(text);
        width += code < 0x80 ? 1 : static_cast<size_t>(utf8proc_charwidth(code));
        text.remove_prefix(bytes);
    }
    return width;
}

size_t terminal_width(int descriptor) {
    winsize size{};
    return ioctl(descriptor, TIOCGWINSZ, &size) == 0 && size.ws_col != 0 ? size.ws_col : 80;
}

std::string wrap(std::string_view text, size_t indent, size_t width) {
    std::string wrapped;
    size_t column = indent;
    for (size_t begin = 0; begin < text.size();) {
        const size_t end = std::min(text.find_first_of(" \n", begin), text.size());
        const std::string_view word = text.substr(begin, end - begin);
        const size_t cells = display_width(word);
        if (begin != 0 && (text[begin - 1] == '\n' || column + 1 + cells > width)) {
            wrapped += "\n" + std::string(indent, ' ');
            column = indent;
        } else if (begin != 0) {
            wrapped += ' ';
            ++column;
        }
        wrapped += word;
        column += cells;
        begin = end + 1;
    }
    return wrapped;
}

std::string block_bar(uint64_t value, uint64_t most, size_t cells, std::string_view block) {
    std::string bar;
    for (size_t i = 0; i < cells && __uint128_t{i} * most < __uint128_t{value} * cells; ++i)
        bar += block;
    return bar;
}

TextTable::TextTable(std::string alignment, std::vector<std::string> headings)
    : alignment_(std::move(alignment)), widths_(alignment_.size()) {
    for (std::string& heading : headings)
        heading = styled(heading, Style::bold);
    if (!headings.empty())
        add(std::move(headings));
}

void TextTable::add(std::vector<std::string> cells) {
    cells.resize(widths_.size());
    for (size_t i = 0; i < cells.size(); ++i)
        widths_[i] = std::max(widths_[i], display_width(cells[i]));
    rows_.push_back(std::move(cells));
}

size_t TextTable::width() const {
    size_t total = 0;
    for (const size_t cells : widths_)
        total += cells + 2;
    return total == 0 ? 0 : total - 2;
}

void TextTable::print(size_t indent) const {
    for (const std::vector<std::string>& row : rows_) {
        std::string line(indent, ' ');
        for (size_t i = 0; i < row.size(); ++i) {
            const std::string padding(widths_[i] - display_width(row[i]), ' ');
            line += alignment_[i] == 'r' ? padding + row[i] : row[i] + padding;
            line += "  ";
        }
        line.erase(line.find_last_not_of(' ') + 1);
        print_line(line);
    }
}

} // namespace parts::cli
