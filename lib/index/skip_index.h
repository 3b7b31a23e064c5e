#pragma once

#include "lib/index/derived_writer.h"
#include "lib/schema/definition.h"

namespace parts {

class Filter;
class SkipCondition;

/// Holds a stored index against the rows of its part. Throws a damaged Error, and refuses a format that it does not
/// know; see `explained_index_error`.
class SkipIndexVerifier {
public:
    virtual ~SkipIndexVerifier() = default;

    /// The next rows of the part, deleted ones included, with the columns that the index reads.
    virtual void add(const Block& rows) = 0;
    virtual void finish() = 0;
};

/// A verifier's Error, with the index's name, its file and the remedy.
Error explained_index_error(Error error, const Part& part, const SkipIndexDefinition& index);

/// A declared index as its kind understands it. Immutable. Each kind is a folder of kinds/ and a row of kinds.cpp.
class SkipIndex : public std::enable_shared_from_this<SkipIndex> {
public:
    /// `definition` outlives the result and all that it opens. Refuses an unknown kind, function or type, and throws a
    /// usage Error for arguments that ClickHouse rejects.
    static std::shared_ptr<const SkipIndex> bind(const SkipIndexDefinition& definition);
    virtual ~SkipIndex() = default;

    [[nodiscard]] const SkipIndexDefinition& definition() const { return definition_; }
    /// A column for each of the index's expressions, from a block that has the columns that they read.
    [[nodiscard]] std::vector<ColumnPtr> values(const Block& block) const;

    /// Refuses if the server that wrote `output.like` may not read the result.
    [[nodiscard]] virtual WriterFactory plan_writer(const DerivedOutput& output) const = 0;
    /// `part` has the index and at least one row, and outlives the verifier.
    [[nodiscard]] virtual std::unique_ptr<SkipIndexVerifier> open_verifier(const Part& part) const = 0;
    /// Null if the index understands no leaf of the filter, which outlives the condition.
    [[nodiscard]] virtual std::unique_ptr<SkipCondition> condition(const Filter& filter) const = 0;

protected:
    explicit SkipIndex(const SkipIndexDefinition& definition) : definition_(definition) {}

    /// "skp_idx_" and the name, before a long one is hashed.
    [[nodiscard]] std::string stream_name(const DerivedOutput& output) const;

private:
    const SkipIndexDefinition& definition_;
};

/// Why `SkipIndex::bind` refuses; empty if it does not.
std::string skip_index_obstacle(const SkipIndexDefinition& index);
std::string left_out_notice(const SkipIndexDefinition& index, const std::string& cause);
/// Indexes of a lower rank are searched first.
size_t skip_index_rank(const SkipIndexDefinition& index);

/// The granules that an index would have in `part`, uncompressed. Refuses a kind that has no granules.
std::vector<std::string> build_index_granules(const SkipIndexDefinition& index, const Part& part,
                                              const TableDefinition& table);

} // namespace parts
