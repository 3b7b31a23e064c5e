#pragma once

#include "formats/codec/codec.h"
#include "formats/part/checksums.h"
#include "formats/part/marks.h"
#include "formats/part/part_name.h"
#include "formats/part/serialization_info.h"
#include "formats/part/ttl_info.h"
#include "formats/storage/storage.h"

namespace parts {

/// Where a part lies. Known without opening it.
struct PartPlace {
    std::string directory;
    PartName name; ///< A projection has its parent's.
    Storage storage;
};

/// The bytes of one of a part's files: a whole file, or a member of a packed one.
struct FileRange {
    std::shared_ptr<const ReadableFile> file;
    uint64_t begin = 0;
    uint64_t end = 0;
};

/// What the column readers of a compact part share.
struct CompactData {
    FileRange data;
    Marks marks;
};

/// A part's metadata, loaded from disk or filled in by a writer. Threads may share a const Part.
/// Methods throw Errors that name the file.
struct Part {
    std::string directory;
    PartName name;
    Storage storage;
    std::string projection; ///< Its name, if this is a projection of the part `name`.

    uint64_t rows = 0;
    MarkFormat mark_format;
    /// The first row of each granule, then `rows`.
    std::vector<uint64_t> granule_starts{0};
    bool has_final_mark = false;
    /// Marks without row counts were read without the table's index_granularity, so `granule_starts` may be wrong.
    bool granules_guessed = false;

    /// Parts with equal columns share these.
    std::shared_ptr<const ColumnList> columns;
    std::shared_ptr<const Substreams> substreams; ///< In the order of `columns`; null if the part lists none.
    SerializationInfo serialization;
    Checksums checksums;
    /// False after a lenient load without checksums.txt: `checksums` then has the names and sizes found on disk.
    bool has_hashes = true;
    /// What its table has yet to change in it; null if nothing. The files do not show this, so a snapshot of the table
    /// sets it. The part's rows then differ from its stored bytes, indexes and projections.
    std::shared_ptr<const struct PendingChanges> pending;
    /// Use `compact_data`.
    mutable std::shared_ptr<const CompactData> compact_cache;

    [[nodiscard]] bool is_compact() const { return mark_format.is_compact(); }
    [[nodiscard]] size_t granule_count() const { return granule_starts.size() - 1; }
    /// As in system.parts: with the final mark.
    [[nodiscard]] size_t mark_count() const { return granule_count() + (has_final_mark ? 1 : 0); }
    [[nodiscard]] uint64_t granule_rows(size_t granule) const {
        return granule_starts[granule + 1] - granule_starts[granule];
    }
    [[nodiscard]] uint64_t bytes_on_disk() const { return checksums.total_size(); }
    /// Null if the part has no serialization.json.
    [[nodiscard]] const SparseInfo* sparse_info(size_t column) const {
        return serialization.columns.empty() ? nullptr : &serialization.columns[column];
    }

    /// The path for messages.
    [[nodiscard]] std::string path_of(std::string_view file) const;
    /// Whether the file is listed, by itself or as a member of skp_idx.packed.
    [[nodiscard]] bool has_file(std::string_view file) const;
    /// A listed file, with its listed size. No byte is read yet.
    [[nodiscard]] FileRange open(std::string_view file) const;
    /// A whole listed file, verified against its checksum.
    [[nodiscard]] std::string read(std::string_view file) const;
    /// A file that no checksum covers, such as metadata_version.txt. Nothing if it is absent.
    [[nodiscard]] std::optional<std::string> read_unlisted(std::string_view file) const;

    /// The name, without extension, under which a wide part holds a stream: plain, hashed or in its other spelling.
    [[nodiscard]] std::optional<std::string> find_stream(const StreamName& stream) const;
    /// The marks of a wide stream or of a skip index, by the name of its files without extension.
    [[nodiscard]] Marks read_marks(std::string_view stem) const;
    /// The data file of a skip index, such as "skp_idx_a.idx2". Its marks go by the name without the extension.
    [[nodiscard]] std::optional<std::string> find_skip_index(std::string_view index) const;

    /// data.bin and its marks, kept until `drop_cache`.
    [[nodiscard]] std::shared_ptr<const CompactData> compact_data() const;
    void drop_cache() const;

    [[nodiscard]] bool has_primary_index() const;
    [[nodiscard]] std::string_view primary_index_file() const;
    [[nodiscard]] std::string read_primary_index_bytes() const;
    /// A column for each of the key's types, with a row for each mark.
    [[nodiscard]] std::vector<Column> read_primary_index(std::span<const TypePtr> types) const;
    /// A column of one row for each element of the partition key.
    [[nodiscard]] std::vector<Column> read_partition(std::span<const TypePtr> types) const;
    [[nodiscard]] std::optional<std::string> find_min_max(std::string_view column) const;
    /// Two rows: the least and the greatest value of a column that the partition key reads. Nothing if not recorded.
    [[nodiscard]] std::optional<Column> read_min_max(const NameAndType& column) const;
    /// Empty if the part has no ttl.txt.
    [[nodiscard]] TtlInfo read_ttl() const;
    /// Nothing if the part does not record one.
    [[nodiscard]] std::optional<CodecChain> read_default_codec() const;

    /// The listed projections, in name order.
    [[nodiscard]] std::vector<std::string> projection_names() const;
    [[nodiscard]] PartPlace projection_place(const std::string& projection_name) const;
    /// Throws a damaged Error unless this part lists exactly that projection.
    void verify_projection_entry(const Part& child) const;
    /// Throws a damaged Error where ClickHouse would call the projection broken: it does not load, is not the one
    /// that this part lists, or has a file missing or of the wrong size.
    [[nodiscard]] Part load_projection(const std::string& projection_name, uint64_t index_granularity = 0) const;
    /// Nothing if the projection is absent or broken.
    [[nodiscard]] std::optional<Part> load_projection_if_whole(const std::string& projection_name,
                                                               uint64_t index_granularity = 0) const;
    /// An Error for each listed file that is missing or has another size. Leaves projections out.
    [[nodiscard]] std::vector<Error> size_faults() const;
};

/// Reads the metadata that every use of a part needs, and checks that it agrees with itself.
/// `index_granularity` is the table's, or 0 if unknown; only marks without row counts need it.
Part load_part(const PartPlace& place, uint64_t index_granularity = 0);
/// The same for many parts, on all threads.
std::vector<Part> load_parts(std::span<const PartPlace> places, uint64_t index_granularity = 0);

/// As much of a damaged part as can be loaded.
struct LenientPart {
    Part part; ///< `columns` is never null.
    std::vector<Error> faults;
    /// Whether the columns, their forms and the granules are known, so that rows can be read.
    bool readable = false;
};

/// Never throws for damage. `assumed_columns`, if given, stand in for a columns.txt that is lost.
LenientPart load_part_leniently(const PartPlace& place, uint64_t index_granularity = 0,
                                const std::shared_ptr<const ColumnList>& assumed_columns = nullptr);

/// Whether parts keep a file of this name outside checksums.txt.
bool is_unlisted_by_design(std::string_view file);
/// The ways in which a file can differ from its entry in checksums.txt.
Error size_mismatch(uint64_t found, uint64_t listed);
Error hash_mismatch(bool only_zeros);

/// The name that a stream's files take when the stream's own name is too long.
std::string hashed_stream_name(std::string_view name);

} // namespace parts
