#include "cli/views/json_writer.h"

#include "cli/views/terminal.h"

#include <cmath>
#include <fmt/core.h>

namespace parts::cli {
namespace {

constexpr size_t json_flush_bytes = 1 << 16;

void append_json_string(std::string& out, std::string_view text) {
    out += '"';
    while (!text.empty()) {
        const auto byte = static_cast<uint8_t>(text.front());
        const auto [code, bytes] = byte < 0x80 ? Character{byte, 1} : first_character(text);
        if (code == '"' || code == '\\')
            out += '\\';
        if (code < 0)
            out += "\\ufffd";
        else if (code == '\n')
            out += "\\n";
        else if (code < 0x20 || code == 0x7f)
            out += fmt::format("\\u{:04x}", code);
        else
            out.append(text.data(), bytes);
        text.remove_prefix(bytes);
    }
    out += '"';
}

} // namespace

JsonWriter& JsonWriter::begin(char opening, char closing) {
    start_item();
    text_ += opening;
    closings_ += closing;
    has_items_ = false;
    return *this;
}

JsonWriter& JsonWriter::end() {
    const char closing = closings_.back();
    closings_.pop_back();
    if (has_items_)
        start_line();
    text_ += closing;
    has_items_ = true;
    if (closings_.empty())
        text_ += '\n';
    if (closings_.empty() || text_.size() >= json_flush_bytes) {
        print(text_);
        text_.clear();
    }
    return *this;
}

JsonWriter& JsonWriter::key(std::string_view name) {
    value(name);
    text_ += ": ";
    after_key_ = true;
    return *this;
}

JsonWriter& JsonWriter::value(std::string_view text) {
    start_item();
    append_json_string(text_, text);
    return *this;
}

JsonWriter& JsonWriter::value(double number) {
    return std::isfinite(number) ? literal(fmt::format("{}", number)) : null();
}

JsonWriter& JsonWriter::literal(std::string_view text) {
    start_item();
    text_ += text;
    return *this;
}

void JsonWriter::start_item() {
    if (!after_key_ && !closings_.empty()) {
        if (has_items_)
            text_ += ',';
        start_line();
    }
    after_key_ = false;
    has_items_ = true;
}

void JsonWriter::start_line() {
    text_ += '\n';
    text_.append(closings_.size() * 2, ' ');
}

} // namespace parts::cli
