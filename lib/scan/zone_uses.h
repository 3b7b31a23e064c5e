#pragma once

#include "lib/scan/part_evidence.h"

#include <set>

namespace parts {

/// The expressions of some work whose values may depend on the server's time zone.
class ZoneUses {
public:
    struct Use {
        std::string what; ///< For messages: "the sorting key".
        ExprPtr value;
        const Part* source = nullptr; ///< The only one on whose rows it is computed; null for all.
        bool reads_stored = false;    ///< It reads columns as the part stores them, and not as the table has them.
    };

    /// Each passes over what no zone changes, and over what it already has.
    void add(Use use);
    void add(const ZoneUses& others);
    /// What reading the sources computes: missing columns, changed types and pending mutations. No names stand for
    /// all columns.
    void add_reading(const TableDefinition& table, SourceSpan sources, const std::vector<std::string>& names = {});
    /// The sorting key and the engine's rule.
    void add_merging(const TableDefinition& table);
    void add_skip_indexes(const TableDefinition& table);
    void add_partition_key(const TableDefinition& table);
    void add_ttl(const TableDefinition& table);
    /// Only its key, for one that is merged from stored parts.
    void add_projection(const ProjectionDefinition& projection, bool is_merged = false);
    /// All that a part holds beside its rows, but for the partition, which is compared with the source's name.
    void add_part_in_its_partition(const TableDefinition& table);

    [[nodiscard]] const std::vector<Use>& all() const { return uses_; }

private:
    void add_each(const std::string& what, const std::vector<ExprPtr>& values, const Part* source = nullptr);

    std::vector<Use> uses_;
    std::set<std::pair<const Part*, std::string>> known_;
};

} // namespace parts
