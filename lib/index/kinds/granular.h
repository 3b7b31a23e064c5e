#pragma once

#include "formats/base/byte_reader.h"
#include "lib/index/kinds/kinds.h"
#include "lib/index/skip_condition.h"

// The kinds that store one payload, with one mark, for every GRANULARITY granules of data.

namespace parts {

/// A reader that stands at one payload.
struct StoredGranule {
    ByteReader& in;
    std::string_view extension; ///< Of its file.
};

/// `part` has the index.
void visit_stored_granules(const Part& part, const SkipIndexDefinition& index,
                           const std::function<void(StoredGranule)>& visit);

/// Sums up some rows. One thread uses it.
class GranuleBuilder {
public:
    virtual ~GranuleBuilder() = default;

    /// Adds rows [begin, end) of `values`, which has a column for each of the index's expressions.
    virtual void add(std::span<const ColumnPtr> values, size_t begin, size_t end) = 0;
    /// Adds the rows of a builder of the same index, which follow its own. `later` is of no use afterwards.
    virtual void absorb(GranuleBuilder& later) = 0;
    /// Appends the payload of at least one row.
    virtual void write(Bytes& out) = 0;
    /// Whether a search guided by `stored` would find each of the rows.
    [[nodiscard]] virtual bool is_covered_by(StoredGranule stored) = 0;
    virtual void clear() = 0;
};

class GranularIndex : public SkipIndex {
public:
    enum class Purpose : uint8_t { write, verify };
    [[nodiscard]] virtual std::unique_ptr<GranuleBuilder> make_builder(Purpose purpose) const = 0;

    [[nodiscard]] WriterFactory plan_writer(const DerivedOutput& output) const final;
    [[nodiscard]] std::unique_ptr<SkipIndexVerifier> open_verifier(const Part& part) const final;

protected:
    using SkipIndex::SkipIndex;

    [[nodiscard]] virtual std::string_view extension(const DerivedOutput& /*output*/) const { return ".idx"; }
};

class GranularCondition : public SkipCondition {
public:
    [[nodiscard]] std::unique_ptr<MarkJudge> open(const SkipSearch& search) const final;
    /// As `MarkJudge::may_match`; nothing if the payload says only that it had too many values to keep.
    [[nodiscard]] virtual std::optional<bool> may_match(StoredGranule stored, std::vector<bool>& leaves) const = 0;

protected:
    using SkipCondition::SkipCondition;
};

} // namespace parts
