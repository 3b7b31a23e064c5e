#pragma once

#include "lib/sql/ast.h"

#include <map>

namespace parts {

/// Settings by their lower-case names. A getter gives `fallback` for a setting that is absent, and throws a usage
/// Error for a value of the wrong kind.
class TableSettings {
public:
    /// Later values replace earlier ones.
    void apply(const std::vector<Setting>& settings);

    [[nodiscard]] bool has(std::string_view name) const { return values_.contains(name); }
    /// Accepts size suffixes: "10M", "64Ki".
    [[nodiscard]] uint64_t number(std::string_view name, uint64_t fallback) const;
    [[nodiscard]] bool flag(std::string_view name, bool fallback) const;
    [[nodiscard]] double ratio(std::string_view name, double fallback) const;
    [[nodiscard]] std::string text(std::string_view name, std::string_view fallback = {}) const;

private:
    std::map<std::string, std::string, std::less<>> values_;
};

/// "4096", "64MiB", "1.5G". As in ClickHouse, K, M, G and T count in thousands, and Ki, Mi, Gi and Ti in 1024s.
std::optional<uint64_t> parse_size(std::string_view text);

} // namespace parts
