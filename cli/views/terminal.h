#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace parts::cli {

/// Writes to stdout, buffered. A closed pipe ends the program quietly; any other failure is an output Error.
void print(std::string_view text);
void print_line(std::string_view text = {});
void flush_output();
/// Writes "parts: text" to stderr, clearing any progress bar first.
void print_notice(std::string_view text);

enum class Style : uint8_t { bold, dim, red, green, yellow, cyan };
/// Coloured if stdout is a terminal and NO_COLOR is unset or empty.
std::string styled(std::string_view text, Style style);

struct Character {
    int32_t code = -1; ///< Negative for a byte that is not valid UTF-8.
    size_t bytes = 1;
};
/// `text` is not empty.
Character first_character(std::string_view text);

/// A name or value from user data, with control characters and invalid UTF-8 written as \xNN.
std::string printable(std::string_view text);
/// Terminal cells, not counting colour codes.
size_t display_width(std::string_view text);
/// The width of the terminal at a descriptor, by default stdout's, or 80.
size_t terminal_width(int descriptor = 1);
/// Breaks at spaces to fit `width`, and starts every line but the first with `indent` spaces, which it assumes
/// to stand before the first too.
std::string wrap(std::string_view text, size_t indent, size_t width = terminal_width());

/// `block` repeated for `value`, of which `most` fills `cells`. Only 0 is empty.
std::string block_bar(uint64_t value, uint64_t most, size_t cells, std::string_view block);

/// Aligned columns, two spaces apart.
class TextTable {
public:
    /// `alignment` has an 'l' or an 'r' for each column. Without headings there is no heading line.
    explicit TextTable(std::string alignment, std::vector<std::string> headings = {});
    /// A row may be short. Cells are printed as they are: pass user data through `printable`.
    void add(std::vector<std::string> cells);
    [[nodiscard]] size_t width() const;
    void print(size_t indent = 0) const;

private:
    std::string alignment_;
    std::vector<size_t> widths_;
    std::vector<std::vector<std::string>> rows_;
};

} // namespace parts::cli
