#pragma once

#include "lib/schema/definition.h"

namespace parts {

struct Part;

/// Makes the stored payloads of one index, granule after granule. One thread uses it.
class SkipIndexBuilder {
public:
    /// `index` outlives the builder. Refuses an index for which `skip_index_obstacle` gives a reason.
    static std::unique_ptr<SkipIndexBuilder> create(const SkipIndexDefinition& index);
    virtual ~SkipIndexBuilder() = default;

    /// Adds rows [begin, end) of `values`, which has a column for each of the index's expressions.
    virtual void add(std::span<const ColumnPtr> values, size_t begin, size_t end) = 0;
    /// Appends the payload of the rows added since the last call, of which there is at least one.
    virtual void finish_granule(Bytes& out) = 0;
};

/// Why an index can be neither built nor parsed: its kind, a function or a type. Empty if it can.
std::string skip_index_obstacle(const SkipIndexDefinition& index);
/// A column for each of the index's expressions, from a block that has `index.key.columns`.
std::vector<ColumnPtr> skip_index_values(const SkipIndexDefinition& index, const Block& block);

/// One stored granule, with an entry for each expression.
struct SkipIndexGranule {
    /// minmax: two rows, the least value and the greatest (NULL if there is any), without LowCardinality.
    /// set: the distinct rows, without LowCardinality; none if there were too many.
    std::vector<Column> columns;
    std::vector<std::string> filters; ///< The Bloom kinds.
};

/// `old_minmax` is the form of a minmax index in an .idx file.
SkipIndexGranule parse_skip_granule(const SkipIndexDefinition& index, ByteReader& in, bool old_minmax = false);
/// Whether a search guided by `stored` would find every row that `actual` was built from.
bool skip_granule_covers(const SkipIndexDefinition& index, const SkipIndexGranule& stored,
                         const SkipIndexGranule& actual);

/// "skp_idx_" and the name, before a long one is hashed. The marks have this stem and the part's mark extension.
std::string skip_index_stem(const SkipIndexDefinition& index, const TableSettings& settings);
/// ".idx2" or ".idx".
std::string_view skip_index_extension(const SkipIndexDefinition& index);

/// The granules of one index in one part. Granule i covers `index.granularity` data granules from i times that.
class SkipIndexReader {
public:
    /// Null if the part does not have the index. Both arguments outlive the reader.
    static std::unique_ptr<SkipIndexReader> open(const Part& part, const SkipIndexDefinition& index);
    virtual ~SkipIndexReader() = default;

    /// The number of marks.
    [[nodiscard]] virtual size_t size() const = 0;
    /// Fastest in ascending order.
    virtual SkipIndexGranule read(size_t granule) = 0;
    /// The data file, as the part names it.
    [[nodiscard]] virtual const std::string& file() const = 0;
};

} // namespace parts
