#pragma once

#include <concepts>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace parts::cli {

/// Prints one indented JSON document to stdout as it is built. Invalid UTF-8 becomes U+FFFD.
///
///     json.begin_object().field("rows", 4).key("parts").begin_array().value("all_1_1_0").end().end();
class JsonWriter {
public:
    JsonWriter& begin_object() { return begin('{', '}'); }
    JsonWriter& begin_array() { return begin('[', ']'); }
    /// Closes the innermost object or array.
    JsonWriter& end();
    JsonWriter& key(std::string_view name);

    JsonWriter& null() { return literal("null"); }
    JsonWriter& value(std::string_view text);
    JsonWriter& value(const char* text) { return value(std::string_view(text)); }
    JsonWriter& value(bool truth) { return literal(truth ? "true" : "false"); }
    JsonWriter& value(double number);
    JsonWriter& value(std::integral auto number) { return literal(std::to_string(number)); }
    template <class T>
    JsonWriter& value(const std::optional<T>& item) {
        return item ? value(*item) : null();
    }
    template <class T>
    JsonWriter& value(const std::vector<T>& items) {
        begin_array();
        for (const T& item : items)
            value(item);
        return end();
    }

    template <class T>
    JsonWriter& field(std::string_view name, const T& item) {
        return key(name).value(item);
    }

private:
    JsonWriter& begin(char opening, char closing);
    JsonWriter& literal(std::string_view text);
    void start_item();
    void start_line();

    std::string closings_;
    std::string text_;
    bool after_key_ = false;
    bool has_items_ = false;
};

} // namespace parts::cli
