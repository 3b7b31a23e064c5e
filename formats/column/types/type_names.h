#pragma once

#include "formats/column/types/type.h"

#include <array>

namespace parts {

struct SimpleTypeName {
    TypeId id;
    std::string_view name;
    size_t width; ///< 0 for String.
};

/// The types that need no parameters.
inline constexpr auto simple_types = std::to_array<SimpleTypeName>({
    {TypeId::Nothing, "Nothing", 1},  {TypeId::UInt8, "UInt8", 1},       {TypeId::UInt16, "UInt16", 2},
    {TypeId::UInt32, "UInt32", 4},    {TypeId::UInt64, "UInt64", 8},     {TypeId::UInt128, "UInt128", 16},
    {TypeId::UInt256, "UInt256", 32}, {TypeId::Int8, "Int8", 1},         {TypeId::Int16, "Int16", 2},
    {TypeId::Int32, "Int32", 4},      {TypeId::Int64, "Int64", 8},       {TypeId::Int128, "Int128", 16},
    {TypeId::Int256, "Int256", 32},   {TypeId::BFloat16, "BFloat16", 2}, {TypeId::Float32, "Float32", 4},
    {TypeId::Float64, "Float64", 8},  {TypeId::Date, "Date", 2},         {TypeId::Date32, "Date32", 4},
    {TypeId::Time, "Time", 4},        {TypeId::DateTime, "DateTime", 4}, {TypeId::UUID, "UUID", 16},
    {TypeId::IPv4, "IPv4", 4},        {TypeId::IPv6, "IPv6", 16},        {TypeId::String, "String", 0},
});

/// ClickHouse's own name for a type family, from an SQL alias or another letter case. Anything else comes back as is.
std::string_view canonical_family(std::string_view spelling);

/// The definition of Point, Polygon and the other geo types; empty for any other name.
std::string_view geo_definition(std::string_view family);

} // namespace parts
