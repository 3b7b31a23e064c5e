#pragma once

#include "formats/column/aggregate/aggregate_function.h"
#include "formats/column/extremes.h"

#include <array>
#include <bitset>

namespace parts {

/// In the order of their bits in a stored mask.
enum class Statistic : uint8_t { tdigest, uniq, countmin, minmax, basic, uniq_v2 };
constexpr std::array<std::string_view, 6> statistic_names{"tdigest", "uniq", "countmin", "minmax", "basic", "uniq_v2"};

class StatisticSet : public std::bitset<64> {
public:
    using bitset::bitset;
    StatisticSet(bitset bits) : bitset(bits) {} // NOLINT(google-explicit-constructor): the operators give the base.
    [[nodiscard]] bool has(Statistic kind) const { return test(static_cast<size_t>(kind)); }
    void add(Statistic kind) { set(static_cast<size_t>(kind)); }
};

/// A name that is not known gets a bit that no column's statistics have.
StatisticSet statistics_named(const std::vector<std::string>& names);

/// The result of `compute`; nothing if it refuses.
template <class Compute>
auto unless_refused(const Compute& compute) -> std::optional<decltype(compute())> try {
    return compute();
} catch (const Error& error) {
    if (error.kind != ErrorKind::refused)
        throw;
    return std::nullopt;
}

/// The version of a column's statistics that is read and written.
constexpr uint16_t statistics_version = 4;

/// Which statistics of a column are kept, and with what. Threads may share it.
struct SummaryShape {
    /// Keeps those of `wanted` that the type can have and that can be computed.
    SummaryShape(TypePtr column_type, StatisticSet wanted);

    struct Sketch {
        Statistic kind;
        AggregateFunctionPtr function;
    };

    TypePtr type;
    TypePtr value_type; ///< Without Nullable and LowCardinality.
    StatisticSet kinds;
    std::vector<Sketch> sketches;
};

/// The statistics of some rows of one column.
class ColumnSummary {
public:
    /// `shape` outlives the summary.
    explicit ColumnSummary(const SummaryShape& shape);
    ColumnSummary(const SummaryShape& shape, const Column& column);
    /// Nothing if the stored statistics are of another type, or lack one of the shape's kinds. Refuses a form that is
    /// not known.
    static std::optional<ColumnSummary> read(const SummaryShape& shape, ByteReader& in);

    /// Adds the rows of a summary that was made from a column or read.
    void absorb(const ColumnSummary& later);
    void write(Bytes& out);

    [[nodiscard]] uint64_t rows() const { return rows_; }
    [[nodiscard]] uint64_t nulls() const { return nulls_; }
    /// Of the values other than NULL, as `Extremes` gives them.
    [[nodiscard]] const Column& bounds() const { return extremes_.bounds(); }

private:
    [[nodiscard]] uint8_t basic_fields() const;
    void read_payload(Statistic kind, ByteReader& in);
    void write_payload(Statistic kind, Bytes& out);
    [[nodiscard]] size_t sketch_position(Statistic kind) const;

    const SummaryShape* shape_;
    uint64_t rows_ = 0, nulls_ = 0, text_bytes_ = 0;
    Extremes extremes_;
    // For each sketch: its own stored states, and all that it has absorbed.
    std::vector<Column> states_;
    std::vector<std::unique_ptr<AggregateStates>> merged_;
};

/// The kinds that stored statistics have. Refuses another version.
StatisticSet read_statistics_kinds(ByteReader& in);

} // namespace parts
