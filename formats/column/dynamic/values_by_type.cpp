#include "formats/column/dynamic/values_by_type.h"

#include "formats/column/encodings/row_binary.h"

namespace parts {

uint32_t ValuesByType::column_for(const TypePtr& type) {
    // Most rows hold a few types, and name each by the same object.
    constexpr uint32_t searched = 8;
    for (uint32_t i = 0; i < columns_.size() && i < searched; ++i)
        if (columns_[i].type == type)
            return i;
    const auto [entry, is_new] = by_name_.try_emplace(type->name, static_cast<uint32_t>(columns_.size()));
    if (is_new)
        columns_.emplace_back(type);
    return entry->second;
}

void ValuesByType::add(const TypedValue& value) {
    const uint32_t index = value.type ? column_for(value.type) : column_for(simple_type(TypeId::Nothing));
    Column& column = columns_[index];
    places_.push_back({index, static_cast<uint32_t>(column.size())});
    ByteReader in(value.bytes);
    if (value.type)
        read_value(in, column);
    else
        column.append_defaults(1);
}

} // namespace parts
