#pragma once

#include "formats/base/byte_reader.h"
#include "formats/column/column.h"

namespace parts {

/// The group of each row of a batch.
using Groups = std::span<const uint32_t>;
/// A function's argument columns, which are of equal length.
using Arguments = std::span<const Column* const>;

/// The states of one function, one for each group. One thread uses it, and it does not outlive its function.
class AggregateStates {
public:
    virtual ~AggregateStates() = default;

    /// Adds empty states, or drops the last ones.
    virtual void resize(size_t groups) = 0;
    /// Leaves one state, which is empty and may keep its memory for the next group.
    virtual void start_over() {
        resize(0);
        resize(1);
    }
    [[nodiscard]] virtual size_t size() const = 0;
    /// Takes constant time.
    [[nodiscard]] virtual uint64_t memory_bytes() const = 0;

    /// Adds each row to its group. The columns have the signature's types, with or without LowCardinality.
    void add(Arguments arguments, Groups groups);
    /// Merges rows [first_row, first_row + groups.size()) of a column of stored states into their groups.
    void merge(const Column& stored, Groups groups, size_t first_row = 0);
    /// Appends every state to a bytes layout.
    void write(Column& out);
    /// Appends every state's result to a column of `result_type`, with or without LowCardinality.
    void finalize(Column& out);

    /// As `add`, for columns without LowCardinality.
    virtual void add_plain(Arguments arguments, Groups groups) = 0;
    virtual void merge_state(uint32_t group, ByteReader& stored) = 0;
    virtual void write_state(uint32_t group, Bytes& out) = 0;
    /// A form that is the same for any order of the rows, if the function ignores their order.
    virtual void write_canonical(uint32_t group, Bytes& out) { write_state(group, out); }
    /// Appends the result in RowBinary form.
    virtual void write_result(uint32_t group, Bytes& out) = 0;
};

enum class Likeness : uint8_t { same, different, unknown };

/// What a function with a Nullable argument does for a group without values. This decides how its states start.
enum class OnlyNulls : uint8_t {
    null,          ///< Gives NULL. A leading byte tells whether a state follows.
    marked_empty,  ///< Gives the result of an empty state. The leading byte is there, and always 1.
    counted_empty, ///< As `marked_empty`, but `count` itself has no leading byte.
    empty,         ///< Gives the result of an empty state. There is no leading byte.
};

class AggregateFunction;
using AggregateFunctionPtr = std::shared_ptr<const AggregateFunction>;

/// An aggregate function bound to its parameters and argument types. Immutable: threads may share it.
class AggregateFunction {
public:
    /// Accepts combinators, aliases and the letter cases that ClickHouse accepts. Refuses, by name, a function or
    /// an argument type that is not supported. A signature without a version means version 0, as in columns.txt.
    static AggregateFunctionPtr resolve(const AggregateSignature& signature);
    /// The same for a call in a query or a projection, whose states have the function's latest version.
    static AggregateFunctionPtr resolve_call(const AggregateSignature& signature);
    virtual ~AggregateFunction() = default;

    /// AggregateFunction(...) as a projection's columns.txt names it.
    [[nodiscard]] const TypePtr& state_type() const { return state_type_; }
    /// Refuses for a function whose states can be merged but not finalized.
    [[nodiscard]] TypePtr result_type() const;

    /// Consumes one stored state.
    virtual void skip_state(ByteReader& in) const = 0;
    void write_empty_state(Bytes& out) const;
    [[nodiscard]] virtual std::unique_ptr<AggregateStates> create_states() const = 0;
    /// Whether two stored states can stand for the same rows, added in any order.
    [[nodiscard]] Likeness compare_states(std::string_view a, std::string_view b) const;

    struct Traits {
        TypePtr result; ///< Null if the states cannot be finalized.
        /// `write_canonical` gives the same bytes for any order of adding and merging.
        bool ignores_order = false;
        OnlyNulls only_nulls = OnlyNulls::null;
        uint64_t version = 0;
    };
    [[nodiscard]] const Traits& traits() const { return traits_; }

protected:
    explicit AggregateFunction(Traits traits) : traits_(std::move(traits)) {}

private:
    Traits traits_;
    TypePtr state_type_;
};

/// A function's name as ClickHouse spells it in a projection's column: "SUM" gives "sum", and "median" stays.
/// Nothing if the function is unknown.
std::optional<std::string> canonical_aggregate_name(std::string_view name);

/// The function of an AggregateFunction or SimpleAggregateFunction type, resolved once for each type name.
const AggregateFunction& function_of(const Type& type);

} // namespace parts
