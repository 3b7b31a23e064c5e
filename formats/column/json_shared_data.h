#pragma once

#include "formats/column/serialization.h"

namespace parts {

/// The paths of a JSON column that have no streams of their own. Each value is a Dynamic in RowBinary form.
class JsonSharedData {
public:
    enum Kind : uint8_t {
        map = 0,
        bucketed = 1, ///< One map for each bucket of paths.
        advanced = 2, ///< Each path by itself, and a copy of all rows. It is read through the copy, and never written.
    };
    using Entry = std::pair<std::string_view, std::string_view>;

    /// `path` is that of the JSON column.
    JsonSharedData(Kind kind, size_t buckets, const StreamPath& path, Streams& streams);

    void load(size_t rows);
    /// Replaces `entries` with a loaded row's paths and values, ascending.
    void entries_of(size_t row, std::vector<Entry>& entries) const;

    /// Adds to the current row. Paths come in ascending order.
    void add(std::string_view path, std::string_view value);
    void end_row();
    void flush();

private:
    void load_advanced(size_t rows);
    void start_piece();
    void skip_path_streams(ByteReader& in, size_t paths);

    Kind kind_;
    size_t buckets_;
    StreamPath path_;
    Streams& streams_;
    std::vector<SerializationPtr> maps_;
    std::vector<Column> columns_;
    /// The advanced kind comes in pieces, each with a list of paths.
    uint64_t left_in_piece_ = 0;
    std::vector<std::string> piece_paths_;
};

} // namespace parts
