#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace parts {

// clang-format off
enum class TypeId : uint8_t {
    Nothing,
    UInt8, UInt16, UInt32, UInt64, UInt128, UInt256,
    Int8, Int16, Int32, Int64, Int128, Int256,
    BFloat16, Float32, Float64,
    Decimal, Date, Date32, DateTime, DateTime64, Time, Time64, Interval,
    Enum8, Enum16, UUID, IPv4, IPv6, FixedString, String,
    Nullable, Array, Tuple, Map, LowCardinality,
    Variant, Dynamic, JSON, AggregateFunction,
};
// clang-format on

/// How a Column of the type is held in memory; see column.h.
enum class Layout : uint8_t { fixed, bytes, nullable, array, tuple, dictionary };

struct Type;
using TypePtr = std::shared_ptr<const Type>;

/// The function in an AggregateFunction or SimpleAggregateFunction type.
struct AggregateSignature {
    std::string function;                ///< With its combinators: "sumIf".
    std::vector<std::string> parameters; ///< Literals as written: "0.5".
    std::vector<TypePtr> arguments;
    std::optional<uint64_t> version; ///< The leading number of the type, where it has one.
};

struct EnumItem {
    std::string label;
    int16_t value = 0;
};

/// A ClickHouse data type. An alias (Bool, Point, Nested, QBit, SimpleAggregateFunction) is its underlying
/// type under another `name`.
struct Type {
    TypeId id = TypeId::Nothing;
    Layout layout = Layout::fixed;
    std::string name; ///< As ClickHouse writes it in columns.txt. Equal names mean equal types.
    size_t width = 0; ///< Bytes per value of a fixed layout.

    bool is_bool = false;
    uint32_t precision = 0;           ///< Decimal.
    uint32_t scale = 0;               ///< Decimal, DateTime64, Time64.
    std::string timezone;             ///< DateTime, DateTime64; empty for the server's.
    std::vector<EnumItem> enum_items; ///< Ascending by value.

    /// Nullable, Array, LowCardinality: the inner type. Map: one Tuple(keys, values). Tuple: the elements.
    /// Variant: the members, sorted by name. JSON: the typed paths, sorted by path.
    std::vector<TypePtr> children;
    std::vector<std::string> child_names; ///< A named Tuple's names, or the typed paths of JSON.

    /// Present for AggregateFunction, and for SimpleAggregateFunction, whose `id` is that of its values.
    std::optional<AggregateSignature> aggregate;

    uint32_t max_dynamic_types = 32;   ///< Dynamic, JSON.
    uint64_t max_dynamic_paths = 1024; ///< JSON.
    std::vector<std::string> skipped_paths, skipped_patterns;

    [[nodiscard]] const TypePtr& inner() const { return children.front(); }
    [[nodiscard]] bool is_unsigned_integer() const { return id >= TypeId::UInt8 && id <= TypeId::UInt256; }
    [[nodiscard]] bool is_signed_integer() const { return id >= TypeId::Int8 && id <= TypeId::Int256; }
    [[nodiscard]] bool is_integer() const { return id >= TypeId::UInt8 && id <= TypeId::Int256; }
    [[nodiscard]] bool is_float() const { return id >= TypeId::BFloat16 && id <= TypeId::Float64; }
    [[nodiscard]] bool is_number() const { return id >= TypeId::UInt8 && id <= TypeId::Decimal; }
    [[nodiscard]] bool is_enum() const { return id == TypeId::Enum8 || id == TypeId::Enum16; }
    [[nodiscard]] bool is_string() const { return id == TypeId::String || id == TypeId::FixedString; }
    /// Whether the stored bytes are a two's complement integer: also Decimal, Date32, DateTime64, Time, Enum.
    [[nodiscard]] bool stored_signed() const;
};

/// Types nest no deeper than this.
constexpr size_t max_type_depth = 100;

/// Parses a type as ClickHouse writes it or as people type it (aliases such as BIGINT, any spacing).
/// Throws a usage Error for bad syntax, and refuses an unknown type by name.
TypePtr parse_type(std::string_view text);

/// Keeps the type for as long as the process lives. Copies of the result count no references, which the cores would
/// otherwise take from each other for every batch.
TypePtr lasting_type(TypePtr type);
/// A type without parameters.
TypePtr simple_type(TypeId id);
TypePtr bool_type();
TypePtr decimal_type(uint32_t precision, uint32_t scale);
TypePtr date_time_type(std::string timezone);
TypePtr date_time64_type(uint32_t scale, std::string timezone);
TypePtr time64_type(uint32_t scale);
/// `unit` is "Second", "Day" and so on. The type is named "IntervalDay" and holds an Int64.
TypePtr interval_type(std::string_view unit);
TypePtr fixed_string_type(size_t length);
TypePtr enum_type(TypeId id, std::vector<EnumItem> items);
TypePtr nullable_type(TypePtr inner);
TypePtr array_type(TypePtr item);
TypePtr tuple_type(std::vector<TypePtr> elements, std::vector<std::string> names = {});
TypePtr map_type(TypePtr key, TypePtr value);
TypePtr low_cardinality_type(TypePtr inner);
TypePtr variant_type(std::vector<TypePtr> members);
TypePtr dynamic_type(uint32_t max_types);
/// Names and lays out `described`, of which only the JSON fields need be set.
TypePtr json_type(Type described);
TypePtr aggregate_function_type(AggregateSignature signature);
TypePtr simple_aggregate_function_type(AggregateSignature signature);
/// `type` under another name.
TypePtr alias_type(const TypePtr& type, std::string name);

/// Removes LowCardinality at every depth.
TypePtr without_low_cardinality(const TypePtr& type);
/// Removes an outer LowCardinality and an outer Nullable.
TypePtr bare_type(const TypePtr& type);
/// Nullable(T) or LowCardinality(Nullable(T)).
bool is_nullable(const Type& type);
/// Whether `id` occurs in the type at any depth.
bool contains_type(const Type& type, TypeId id);

} // namespace parts
