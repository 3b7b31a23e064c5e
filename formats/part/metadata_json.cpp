#include "formats/part/metadata_json.h"

#include "formats/base/error.h"
#include "formats/column/types/type.h"

#include <algorithm>
#include <nlohmann/json.hpp>

namespace parts {
namespace {

// The library accepts only UTF-8, so a byte above ASCII passes through it as a private-use character, U+E0xx.
constexpr char private_use_lead = '\xEE';

bool is_ascii(std::string_view bytes) {
    return std::ranges::all_of(bytes, [](char c) { return static_cast<uint8_t>(c) < 0x80; });
}

std::string with_high_bytes_hidden(std::string_view bytes) {
    if (is_ascii(bytes))
        return std::string(bytes);
    std::string text;
    text.reserve(bytes.size());
    for (const char c : bytes) {
        const auto byte = static_cast<uint8_t>(c);
        if (byte < 0x80)
            text += c;
        else
            text += {private_use_lead, static_cast<char>(0x80 | (byte >> 6)), static_cast<char>(0x80 | (byte & 0x3F))};
    }
    return text;
}

std::string with_high_bytes_restored(std::string_view text) {
    if (is_ascii(text))
        return std::string(text);
    std::string bytes;
    for (size_t i = 0; i < text.size(); ++i) {
        if (text[i] == private_use_lead && i + 2 < text.size()) {
            bytes += static_cast<char>((text[i + 1] & 0x03) << 6 | (text[i + 2] & 0x3F));
            i += 2;
        } else {
            bytes += text[i];
        }
    }
    return bytes;
}

/// The interface that nlohmann::json::sax_parse calls.
class JsonEvents {
public:
    explicit JsonEvents(JsonVisitor& visitor) : visitor_(visitor) {}

    static bool null() { return true; }
    static bool binary(nlohmann::json::binary_t& /*bytes*/) { return true; }
    static bool number_float(double /*value*/, const std::string& /*text*/) { return true; }
    static bool start_array(size_t /*size*/) { return true; }
    static bool end_array() { return true; }
    bool boolean(bool value) { return number_integer(value ? 1 : 0); }
    bool number_unsigned(uint64_t value) { return number_integer(static_cast<int64_t>(value)); }
    bool number_integer(int64_t value) {
        visitor_.number(keys_.back(), value);
        return true;
    }
    bool string(std::string& value) {
        visitor_.text(keys_.back(), with_high_bytes_restored(value));
        return true;
    }
    bool key(std::string& name) {
        keys_.back() = name;
        return true;
    }
    bool start_object(size_t /*size*/) {
        if (keys_.size() > max_type_depth + 2)
            throw Error::damaged("the JSON nests too deeply");
        visitor_.begin_object(keys_.back(), keys_.size() - 1);
        keys_.emplace_back();
        return true;
    }
    bool end_object() {
        keys_.pop_back();
        visitor_.end_object();
        return true;
    }
    static bool parse_error(size_t position, const std::string& /*token*/, const nlohmann::json::exception& /*error*/) {
        throw Error::damaged("the text is not JSON").at(position);
    }

private:
    JsonVisitor& visitor_;
    std::vector<std::string> keys_{1};
};

} // namespace

void visit_json(std::string_view document, JsonVisitor& visitor) {
    JsonEvents events(visitor);
    nlohmann::json::sax_parse(with_high_bytes_hidden(document), &events);
}

std::string metadata_json_string(std::string_view bytes) {
    return with_high_bytes_restored(nlohmann::json(with_high_bytes_hidden(bytes)).dump());
}

} // namespace parts
