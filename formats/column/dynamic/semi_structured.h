#pragma once

#include "formats/column/dynamic/dynamic_structures.h"
#include "formats/column/dynamic/split_column.h"
#include "formats/column/streams/serialization.h"

namespace parts {

SerializationPtr make_variant_serialization(const TypePtr& type, const StreamPath& path, Streams& streams);
SerializationPtr make_dynamic_serialization(const TypePtr& type, const StreamPath& path, Streams& streams);
SerializationPtr make_json_serialization(const TypePtr& type, const StreamPath& path, Streams& streams);
SerializationPtr make_bucketed_map_serialization(const TypePtr& type, const StreamPath& path, Streams& streams);

// One value of these types in RowBinary form is:
// - Variant: the member's position, then its value; or `null_discriminator` alone.
// - Dynamic: a binary type, then a value of it; the type Nothing alone is NULL.
// - JSON: a varint count, then each path with its value: a Dynamic unless the path is typed.

/// For Variant, Dynamic and JSON.
void skip_semi_structured_value(ByteReader& in, const Type& type);
void write_default_semi_structured_value(const Type& type, Bytes& out);

/// A value in RowBinary form, which `read_value` turns into a row of a Column.
struct TypedValue {
    TypePtr type; ///< Null for NULL.
    std::string_view bytes;
};

struct JsonEntry {
    std::string_view path; ///< With dots between its keys.
    TypedValue value;
    std::string_view stored; ///< The value as the row holds it: after its binary type, unless the path is typed.
};

/// What a row of a Variant or a Dynamic column holds. The result points into `row`.
TypedValue unpack_variant(const Type& type, std::string_view row);
/// The paths of a row of a JSON column, ascending. The result points into `row`.
std::vector<JsonEntry> unpack_json(const Type& type, std::string_view row);

} // namespace parts
