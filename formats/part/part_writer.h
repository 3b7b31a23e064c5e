#pragma once

#include "formats/codec/stream_writer.h"
#include "formats/column/dynamic/dynamic_structures.h"
#include "formats/part/part.h"

#include <mutex>

namespace parts {

/// With an extension, a longer name is more than file systems take.
constexpr size_t longest_unhashed_name = 240;

/// The forms that a new part takes.
struct PartLayout {
    MarkFormat marks;
    bool compressed_index = false;
    bool lists_substreams = false;
    /// The version of serialization.json; nothing for no such file.
    std::optional<uint32_t> serialization_file;
    SerializationVersions versions;
    DynamicSettings dynamic;
    bool shares_nested_sizes = true;
    size_t max_stream_name = 127; ///< Longer names are hashed.
    BlockSizes blocks;
    CodecChain default_codec;
    CodecChain marks_codec = CodecChain::parse("ZSTD(3)");
    CodecChain index_codec = CodecChain::parse("ZSTD(3)");
    std::optional<std::string> metadata_version;
};

struct OutputColumn {
    std::string name;
    TypePtr type;
    CodecChain codec;
    BlockSizes blocks;
    SparseInfo form;              ///< Which of it is sparse. Its counts start at zero.
    size_t path_groups = 1;       ///< How many writers may divide a wide JSON column among them.
    bool needs_map_sizes = false; ///< It has Maps whose buckets depend on their sizes in the sources.
};

/// Writes one column, granule by granule. One thread at a time uses it.
class ColumnWriter {
public:
    virtual ~ColumnWriter() = default;

    /// The form in which Variant, Dynamic and JSON are written fastest; for other columns, the declared type.
    [[nodiscard]] virtual TypePtr split_type() const = 0;
    virtual void start_granule() = 0;
    /// Adds rows to the current granule. All calls give the declared type, or all give the split one.
    virtual void write(const Column& column, size_t begin, size_t end) = 0;
    /// The same for the rows that are named.
    virtual void write_rows(const Column& column, std::span<const uint32_t> rows) = 0;
    /// In a wide part, the bytes of rows may instead be appended to the items of these streams, if there are such.
    [[nodiscard]] virtual std::optional<FlatStreams> flat_streams() const { return std::nullopt; }
    /// Adds rows that have been appended in that way, and have these offsets, to the current granule.
    virtual void add_appended(std::span<const uint64_t> /*offsets*/) {}
    /// Whether `source` stores its column exactly as this one is written, in granules that stand alone.
    [[nodiscard]] virtual bool can_copy(const Part& /*source*/, size_t /*column*/) const { return false; }
    /// Adds granules [first, last) of such a column, reusing their compressed blocks.
    virtual void copy(const Part& /*source*/, size_t /*column*/, size_t /*first*/, size_t /*last*/) {}
    /// Shows rows that the next copy will add, which may spare it some work. Either all of its rows are shown, or none.
    virtual void foresee(const Column& /*rows*/) {}
    virtual void finish() = 0;
};

/// Adds files to a part's directory and keeps their checksums. Threads may share it.
class PartFiles {
public:
    PartFiles(std::string directory, PartLayout layout)
        : directory_(std::move(directory)), layout_(std::move(layout)) {}

    [[nodiscard]] const std::string& directory() const { return directory_; }
    [[nodiscard]] const PartLayout& layout() const { return layout_; }

    /// The name that a stream's files take.
    [[nodiscard]] std::string stem_of(const std::string& stream) const;
    /// The same for the files of a min-max or a skip index. Servers learned to find these by a hash years later, so a
    /// name is plain unless the layout is a recent one.
    [[nodiscard]] std::string index_stem_of(const std::string& stream) const;
    void add(const std::string& name, std::string_view content);
    void add_compressed(const std::string& name, std::string_view content, const CodecChain& codec);
    /// Lists a file that is already there.
    void list(FileChecksum file);
    void add_marks(const std::string& stem, std::string_view records);
    /// Finishes a stream and writes its marks, with `rows` beside each.
    void add_stream(const std::string& stem, std::string_view extension, StreamWriter& stream,
                    std::span<const uint64_t> rows);

    [[nodiscard]] Checksums checksums() const;
    /// Writes checksums.txt.
    Checksums finish() const;

private:
    std::string directory_;
    PartLayout layout_;
    mutable std::mutex mutex_;
    std::vector<FileChecksum> files_;
};

/// Writes the columns of a wide or a compact part, in any order and from any threads.
class PartWriter {
public:
    /// The directory of `files` exists and is empty.
    PartWriter(PartFiles& files, std::vector<OutputColumn> columns);
    ~PartWriter();

    [[nodiscard]] const PartLayout& layout() const;
    [[nodiscard]] const std::vector<OutputColumn>& columns() const;
    /// Each column, or each path group of it, is opened once and finished, all with the same granules. `structures`
    /// outlives the writer.
    std::unique_ptr<ColumnWriter> open_column(size_t column, DynamicStructures* structures, PathGroup path_group = {});

    /// Writes what describes the columns. `primary_index` has the key of each granule's first row, then of the last
    /// row; nothing if there is no key. Returns the part as far as it goes, ready for reading.
    Part finish(std::vector<uint64_t> granule_starts, std::optional<std::string_view> primary_index);

private:
    std::unique_ptr<struct PartWriterState> state_;
};

} // namespace parts
