#include "formats/column/types/type_names.h"

#include "formats/base/quoting.h"

#include <utility>

namespace parts {
namespace {

using Spellings = std::pair<std::string_view, std::string_view>;

/// Each family with its aliases, separated by '|'.
constexpr auto family_aliases = std::to_array<Spellings>({
    {"Int8", "TINYINT|INT1|BYTE|TINYINT SIGNED|INT1 SIGNED"},
    {"Int16", "SMALLINT|SMALLINT SIGNED"},
    {"Int32", "INT|INTEGER|MEDIUMINT|INT SIGNED|INTEGER SIGNED|MEDIUMINT SIGNED"},
    {"Int64", "BIGINT|SIGNED|BIGINT SIGNED"},
    {"UInt8", "TINYINT UNSIGNED|INT1 UNSIGNED"},
    {"UInt16", "SMALLINT UNSIGNED|YEAR"},
    {"UInt32", "INT UNSIGNED|INTEGER UNSIGNED|MEDIUMINT UNSIGNED"},
    {"UInt64", "BIGINT UNSIGNED|UNSIGNED|BIT|SET"},
    {"Float32", "FLOAT|REAL|SINGLE"},
    {"Float64", "DOUBLE|DOUBLE PRECISION"},
    {"Decimal", "DEC|NUMERIC|FIXED"},
    {"Bool", "BOOLEAN"},
    {"DateTime", "TIMESTAMP|DateTime32"},
    {"IPv4", "INET4"},
    {"IPv6", "INET6"},
    {"FixedString", "BINARY"},
    {"String", "TEXT|TINYTEXT|MEDIUMTEXT|LONGTEXT|BLOB|TINYBLOB|MEDIUMBLOB|LONGBLOB|CLOB|BYTEA|CHAR|NCHAR|CHARACTER|"
               "VARCHAR|VARCHAR2|NVARCHAR|VARBINARY|CHAR VARYING|CHARACTER VARYING|NCHAR VARYING|BINARY VARYING"},
});

constexpr auto parameterized_families = std::to_array<std::string_view>({"Decimal32",
                                                                         "Decimal64",
                                                                         "Decimal128",
                                                                         "Decimal256",
                                                                         "DateTime64",
                                                                         "Time64",
                                                                         "Enum",
                                                                         "Enum8",
                                                                         "Enum16",
                                                                         "Nullable",
                                                                         "Array",
                                                                         "Tuple",
                                                                         "Map",
                                                                         "Nested",
                                                                         "LowCardinality",
                                                                         "Variant",
                                                                         "Dynamic",
                                                                         "JSON",
                                                                         "QBit",
                                                                         "AggregateFunction",
                                                                         "SimpleAggregateFunction"});

constexpr auto geo_types = std::to_array<Spellings>({
    {"Point", "Tuple(Float64, Float64)"},
    {"Ring", "Array(Point)"},
    {"LineString", "Array(Point)"},
    {"MultiPoint", "Array(Point)"},
    {"MultiLineString", "Array(LineString)"},
    {"Polygon", "Array(Ring)"},
    {"MultiPolygon", "Array(Polygon)"},
    {"Geometry", "Variant(LineString, MultiLineString, MultiPolygon, Point, Polygon, Ring)"},
});

bool lists_spelling(std::string_view list, std::string_view spelling) {
    for (size_t begin = 0; begin < list.size();) {
        const size_t end = std::min(list.find('|', begin), list.size());
        if (equal_ignoring_case(list.substr(begin, end - begin), spelling))
            return true;
        begin = end + 1;
    }
    return false;
}

} // namespace

std::string_view canonical_family(std::string_view spelling) {
    for (const SimpleTypeName& type : simple_types)
        if (equal_ignoring_case(type.name, spelling))
            return type.name;
    for (const std::string_view family : parameterized_families)
        if (equal_ignoring_case(family, spelling))
            return family;
    for (const auto& [family, aliases] : family_aliases)
        if (equal_ignoring_case(family, spelling) || lists_spelling(aliases, spelling))
            return family;
    return spelling;
}

std::string_view geo_definition(std::string_view family) {
    for (const auto& [name, definition] : geo_types)
        if (name == family)
            return definition;
    return {};
}

} // namespace parts
