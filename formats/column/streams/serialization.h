#pragma once

#include "formats/base/byte_reader.h"
#include "formats/column/column.h"

#include <functional>
#include <optional>

namespace parts {

class DynamicStructures;
struct DynamicSettings;
struct Position;

/// The part-wide choices of serialization.json, and the settings that change stream names.
struct SerializationVersions {
    bool string_sizes = false;    ///< String lengths have a stream of their own.
    bool sparse_nullable = false; ///< Nullable columns may be sparse.
    bool bucketed_maps = false;
    bool propagate = false; ///< The above also hold inside Array, Map, Nullable, Variant, Dynamic and JSON.
    bool escape_variant_names = true;
    bool operator==(const SerializationVersions&) const = default;
};

/// A column's entry in serialization.json.
struct SparseInfo {
    bool sparse = false;
    uint64_t rows = 0;
    uint64_t defaults = 0;
    std::vector<SparseInfo> elements; ///< Of a Tuple, by position.
};

struct StreamName {
    std::string name; ///< Escaped and never hashed: "tags.size0".
    /// The type of the items, for the column's own codecs; null for sizes, null maps and other structure.
    TypePtr value_type;
    /// A prefix that a wide part keeps in the file `name`, and a compact part lists as `name` + "_prefix".
    bool is_prefix = false;
    /// Another spelling that a wide part may have used for the file.
    std::string other_name;
    bool holds_sizes = false; ///< Of strings or arrays, in 8 bytes each.
};

/// One stream of a column. Call `in` or `out` anew in each operation: they open, seek and set marks on demand.
class Stream {
public:
    virtual ~Stream() = default;
    virtual ByteReader& in() = 0;
    /// The buffer to append to. A compact part lists streams in the order of these calls, so every write makes the
    /// same calls in the same order, also for no rows.
    virtual Bytes& out() = 0;
    /// Says that strings with these offsets have just been appended, which may help to compress them. They are
    /// `prefixed` if each follows its length.
    virtual void note_strings(std::span<const uint64_t> /*offsets*/, bool /*prefixed*/) {}
    /// Where the next byte goes. Only `put_position` on a stream of the same column can make use of the result.
    virtual Position position();
    /// Appends an earlier position, as the finished file will have it.
    virtual void put_position(Position earlier);
};

/// The paths of a JSON column that one of several writers stores, so that a merge need not have the streams of all
/// paths open at once. The first group has the shared data.
struct PathGroup {
    size_t index = 0;
    size_t count = 1;
};

/// Where the streams of one column live: files of a wide part, or stretches of a compact one.
class Streams {
public:
    virtual ~Streams() = default;
    /// The same name gives the same stream, which lives as long as this object. A writer must ask for all
    /// its streams by the end of `write_prefix`, and every stream it asks for becomes a file.
    virtual Stream& get(const StreamName& name) = 0;
    /// Whether a part being read has this stream.
    [[nodiscard]] virtual bool has(const StreamName& name) const = 0;
    /// Whether a part being read is known to have no bytes in this stream.
    [[nodiscard]] virtual bool is_empty(const StreamName& /*name*/) const { return false; }

    bool compact = false;
    /// The types and paths of Dynamic and JSON. Reading a prefix adds to it; writing chooses from it. May be null.
    DynamicStructures* structures = nullptr;

    // Reading.
    bool is_merged = false;     ///< The part's level is above 0.
    bool prefixes_only = false; ///< No row will be read.

    // Writing.
    const DynamicSettings* settings = nullptr; ///< May be null.
    PathGroup path_group;
    bool is_first_granule = true;
    /// A wide part calls these before each mark, for writers that hold rows back.
    std::vector<std::function<void()>> at_granule_end;
};

/// Where a type stands inside its column.
struct StreamPath {
    std::string stream;       ///< The stream name so far.
    std::string other_stream; ///< The same with Variant members spelled the other way; empty if it is no different.
    std::string shared_sizes; ///< For a Nested member: the name that its outer sizes stream starts with.
    size_t array_depth = 0;
    SerializationVersions versions;
    std::string place; ///< Like `stream`, but the same in every layout: Variant members are escaped, buckets left out.

    [[nodiscard]] StreamPath bucket(size_t number) const;
    [[nodiscard]] StreamPath child(std::string_view suffix) const;
    /// The path for the content of an Array, Map, Nullable, Variant, Dynamic or JSON.
    [[nodiscard]] StreamPath nested() const;
    [[nodiscard]] StreamName name(std::string_view suffix, TypePtr value_type = nullptr) const;
};

/// The path of a whole column. Arrays whose names agree up to the first dot may share one stream of sizes.
StreamPath column_path(const std::string& name, const SerializationVersions& versions, bool shares_nested_sizes);

/// The streams of an Array whose items have a fixed size, or of a String with its sizes apart. A row is its size in
/// one, and its items' bytes in the other.
struct FlatStreams {
    Stream* sizes;
    Stream* items;
    size_t item_bytes;
};

/// One type's way through its streams, for reading or for writing. It keeps state between calls.
/// A wide part has one prefix, then any number of reads or writes. A compact part has a prefix
/// and exactly one read or write for each granule. After a seek, reading goes on with a new object.
class Serialization {
public:
    virtual ~Serialization() = default;

    /// Says before the prefix that all rows will be read into this split type, so that the rest can stay unopened.
    virtual void narrow_to(const Type& /*split*/) {}
    virtual void read_prefix() {}
    /// Appends exactly `rows` rows, or throws a damaged Error. `out` may be of any split type of the stored one.
    virtual void read(size_t rows, Column& out) = 0;

    virtual void write_prefix() {}
    /// After the prefix: the form of `type` that mirrors these streams. See split_column.h.
    [[nodiscard]] virtual TypePtr split_type(const TypePtr& type) const { return type; }
    /// The rows lie within one granule. `column` has the declared type or the split one.
    virtual void write(const Column& column, size_t begin, size_t end) = 0;
    /// Like `write` for these rows, if they can go straight into the streams. Returns how many hold the default, or
    /// nothing if it has written none.
    virtual std::optional<uint64_t> write_rows(const Column& /*column*/, std::span<const uint32_t> /*rows*/) {
        return std::nullopt;
    }
    /// Called once in a wide part, after the last write.
    virtual void write_suffix() {}

    /// Where there are such, rows may also be read or written straight through these, between other calls.
    [[nodiscard]] virtual std::optional<FlatStreams> flat_streams() const { return std::nullopt; }
};

using SerializationPtr = std::unique_ptr<Serialization>;

/// `streams` outlives the result. `sparse` is null where nothing is sparse.
SerializationPtr make_serialization(const TypePtr& type, const StreamPath& path, Streams& streams,
                                    const SparseInfo* sparse = nullptr);

} // namespace parts
