#pragma once

#include <string_view>

namespace parts {

/// Whether ClickHouse has an aggregate function of this name, supported here or not.
bool is_aggregate_name(std::string_view name);

} // namespace parts
