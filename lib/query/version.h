#pragma once

#include "lib/sql/ast.h"

#include <compare>

namespace parts {

/// A release of ClickHouse. Its patch versions plan alike.
struct ClickHouseVersion {
    unsigned year = 0;
    unsigned month = 0;

    /// Takes "25.8", and a whole version such as "v25.8.3.66-lts". Throws a usage Error for anything else.
    static ClickHouseVersion parse(std::string_view text);
    [[nodiscard]] std::string text() const;
    auto operator<=>(const ClickHouseVersion&) const = default;
};

constexpr ClickHouseVersion oldest_planned_version{24, 8};
/// The planner has the rules of these two. Earlier versions follow the first, with their own defaults.
constexpr ClickHouseVersion version_26_7{26, 7};
constexpr ClickHouseVersion version_26_10{26, 10};

/// The modelled settings that are on today and were off in `version`, as system.settings_changes lists them.
std::vector<Setting> earlier_defaults(ClickHouseVersion version);

} // namespace parts
