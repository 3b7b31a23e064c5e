#pragma once

#include "formats/column/dynamic/json_entries.h"
#include "formats/column/dynamic/variant_streams.h"

namespace parts {

/// The streams of the paths of a JSON column that have none of their own. One object either reads or writes.
class JsonSharedData {
public:
    virtual ~JsonSharedData() = default;

    /// Whether the part is known to have no such path.
    [[nodiscard]] virtual bool is_empty() const = 0;
    virtual void read(size_t rows, JsonEntries& out) = 0;

    virtual void write_prefix() {}
    /// `shared` is of `shared_data_type`.
    virtual void write(const Column& shared, size_t begin, size_t end) = 0;
    virtual void write_suffix() {}
};

// `path` is that of the shared data itself.
/// Without `buckets`, the one map has no number in its name.
std::unique_ptr<JsonSharedData> make_shared_maps(std::optional<size_t> buckets, const StreamPath& path,
                                                 Streams& streams);
/// `dynamic` is the type of a path.
std::unique_ptr<JsonSharedData> make_advanced_shared_data(size_t buckets, TypePtr dynamic, const StreamPath& path,
                                                          Streams& streams);

size_t bucket_of_path(std::string_view path, size_t buckets);

} // namespace parts
