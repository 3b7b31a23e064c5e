#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace parts {

/// Receives a JSON document piece by piece. The key of an array's item is the array's own.
class JsonVisitor {
public:
    virtual ~JsonVisitor() = default;
    /// `depth` counts the objects around this one.
    virtual void begin_object(std::string_view key, size_t depth) = 0;
    virtual void end_object() {}
    /// Also true and false, as 1 and 0.
    virtual void number(std::string_view key, int64_t value) = 0;
    virtual void text(std::string_view key, std::string value) = 0;
};

/// Strings may hold any bytes, as column names do. Throws a damaged Error.
void visit_json(std::string_view document, JsonVisitor& visitor);
/// A JSON string in which bytes above ASCII stay as they are.
std::string metadata_json_string(std::string_view bytes);

} // namespace parts
