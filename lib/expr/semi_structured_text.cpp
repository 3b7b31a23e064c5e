#include "lib/expr/semi_structured_text.h"

#include "formats/column/dynamic/values_by_type.h"
#include "lib/expr/scalar_text.h"
#include "lib/expr/text_columns.h"

namespace parts {
namespace {

/// In the order in which they were added.
Column typed_value_texts(const ValuesByType& values, TextStyle style, const ExprContext& context) {
    std::vector<Column> by_type;
    size_t bytes = 0;
    for (const Column& column : values.columns())
        bytes += by_type.emplace_back(column_texts(column, style, context)).data.size();
    return write_texts(values.places().size(), bytes, [&](size_t i, char* at) {
        const auto [column, row] = values.places()[i];
        return copy_texts(at, by_type[column], row, row + 1);
    });
}

/// Turns the ascending paths of a row into the keys and braces of nested objects.
class ObjectNesting {
public:
    /// Appends all that stands between the value before and this path's.
    void put_lead(std::string_view path, Bytes& out) {
        close_objects_outside(path, out);
        if (!std::exchange(is_empty_, false))
            out.push_back(',');
        for (size_t dot = 0; (dot = path.find('.', open_.size())) != std::string_view::npos; out.push_back('{')) {
            put_key(path.substr(open_.size(), dot - open_.size()), out);
            open_ = path.substr(0, dot + 1);
        }
        put_key(path.substr(open_.size()), out);
    }

    void close_objects_outside(std::string_view path, Bytes& out) {
        for (; !path.starts_with(open_); out.push_back('}'))
            open_ = open_.substr(0, open_.substr(0, open_.size() - 1).rfind('.') + 1);
    }

private:
    static void put_key(std::string_view key, Bytes& out) {
        put_styled(out, key, TextStyle::json);
        out.push_back(':');
    }

    std::string_view open_; ///< The start of the last path, up to the dot of its innermost object.
    bool is_empty_ = true;
};

} // namespace

Column variant_texts(const Column& column, TextStyle style, const ExprContext& context) {
    ValuesByType values;
    for (size_t row = 0; row < column.size(); ++row)
        values.add(unpack_variant(*column.type, column.bytes_at(row)));
    return typed_value_texts(values, style, context);
}

Column json_texts(const Column& column, const ExprContext& context) {
    ValuesByType values;
    Column frames(simple_type(TypeId::String)); // What precedes each value of a row, and what follows the last.
    std::vector<size_t> value_ends;
    for (size_t row = 0; row < column.size(); ++row) {
        ObjectNesting nesting;
        frames.data.push_back('{');
        for (const JsonEntry& entry : unpack_json(*column.type, column.bytes_at(row))) {
            nesting.put_lead(entry.path, frames.data);
            frames.offsets.push_back(frames.data.size());
            values.add(entry.value);
        }
        nesting.close_objects_outside("", frames.data);
        frames.push_bytes("}");
        value_ends.push_back(values.places().size());
    }
    const Column texts = typed_value_texts(values, TextStyle::json, context);
    size_t value = 0;
    return write_texts(column.size(), frames.data.size() + texts.data.size(), [&](size_t row, char* at) {
        for (; value < value_ends[row]; ++value)
            at = copy_texts(copy_texts(at, frames, value + row, value + row + 1), texts, value, value + 1);
        return copy_texts(at, frames, value + row, value + row + 1);
    });
}

} // namespace parts
