#pragma once

#include "formats/base/error.h"

#include <vector>

namespace parts {

/// Points of at least this age are kept one for each `precision` seconds.
struct GraphiteRetention {
    uint32_t age = 0;
    uint32_t precision = 1;
};

/// A <pattern> or the <default>. It has a function, retentions or both.
struct GraphitePattern {
    enum class Paths : uint8_t { all, plain, tagged };

    Paths paths = Paths::all;
    std::string regexp;                        ///< Empty for one that takes every path.
    std::string function;                      ///< With its parameters: "quantile(0.9)".
    std::vector<GraphiteRetention> retentions; ///< The oldest first.
};

/// The rules of a GraphiteMergeTree: ClickHouse's Graphite::Params.
struct GraphiteRules {
    std::string path_column = "Path";
    std::string time_column = "Time";
    std::string value_column = "Value";
    std::string version_column = "Timestamp";
    std::vector<GraphitePattern> patterns; ///< In the order in which they are tried.
    std::optional<Error> obstacle;         ///< Why they are not known.
};

} // namespace parts
