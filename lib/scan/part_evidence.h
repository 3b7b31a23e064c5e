#pragma once

#include "formats/part/part.h"
#include "lib/schema/definition.h"

// A part records the values of some expressions over its rows: in its indexes, its partition and its ttl.txt. A
// definition or a time zone under which they come out otherwise is not the one that it was written with.

namespace parts {

using SourceSpan = std::span<const Part* const>;

struct Contradiction {
    const Part* part = nullptr;
    std::string what; ///< "its primary index has 1 where k gives 2"
};

/// What a sample of some parts records. A file that is damaged or unavailable shows nothing.
class PartEvidence {
public:
    /// Keeps to the expressions that pass `is_in_doubt`. The table and the parts outlive this object.
    PartEvidence(const TableDefinition& table, SourceSpan parts, std::function<bool(const ExprPtr&)> is_in_doubt);

    /// Each takes a time zone in place of the table's; none for the table's own.
    [[nodiscard]] std::optional<Contradiction> against_keys(const std::string& zone = {}) const;
    /// Reads rows again.
    [[nodiscard]] std::optional<Contradiction> against_skip_indexes(const std::string& zone = {}) const;
    /// Whether a ttl.txt that fits the rows in the table's zone would not in this one. One that does not fit may only
    /// be older than the rule.
    [[nodiscard]] bool ttl_rules_out(const std::string& zone) const;

private:
    struct KeyEntries {
        const Part* part;
        std::string_view label;
        ExprPtr element;
        Block rows;
        Column stored; ///< A value for each of the rows.
    };
    struct TtlBounds {
        ExprPtr expression;
        Block rows;
        TtlRange range;
    };

    void add_key_entries(const Part& part, size_t granules);
    void add_ttl_bounds(const Part& part);
    [[nodiscard]] ExprPtr in_zone(const ExprPtr& expression, const std::string& zone) const;

    const TableDefinition& table_;
    std::function<bool(const ExprPtr&)> is_in_doubt_;
    std::vector<const Part*> sample_;
    std::vector<KeyEntries> entries_;
    std::vector<TtlBounds> ttl_bounds_;
};

/// Some of the items, spread evenly.
template <class Item>
std::vector<Item> spread_sample(const std::vector<Item>& all, size_t most = 16) {
    std::vector<Item> sample;
    const size_t count = std::min(all.size(), most);
    sample.reserve(count);
    for (size_t i = 0; i < count; ++i)
        sample.push_back(all[i * all.size() / count]);
    return sample;
}

} // namespace parts
