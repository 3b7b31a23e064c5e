#pragma once

#include <cstdint>
#include <string_view>

namespace parts {

/// What a MergeTree setting means to the writing of a part.
enum class TableSettingClass : uint8_t {
    honoured,
    without_effect,
    refused_in_place, ///< Unless it is 0.
    unknown,          ///< It might change rows or files, so a write is refused.
};

TableSettingClass class_of_table_setting(std::string_view name);

} // namespace parts
