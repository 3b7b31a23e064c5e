#pragma once

#include "formats/column/streams/serialization.h"

namespace parts {

class DynamicStructures;
struct Part;

/// Reads one stored column of a wide or compact part, in the type that the part gives it.
/// One thread uses a reader; several readers may share a part. Every block is verified.
class ColumnReader {
public:
    /// `part` outlives the reader. `column` is a position in the part's columns.
    static std::unique_ptr<ColumnReader> open(const Part& part, size_t column);
    virtual ~ColumnReader() = default;

    /// Appends the next `rows` rows. `out` may always be of one split type of the stored one. After an Error, only
    /// `seek` may follow.
    virtual void read(size_t rows, Column& out) = 0;
    /// In a wide part, the next rows may instead be taken from these streams, if there are such.
    virtual std::optional<FlatStreams> flat_streams() { return std::nullopt; }
    /// Continues at the first row of a granule.
    virtual void seek(size_t granule) = 0;
    /// At the first row of `granule`, reached by reading: throws unless every stream stands where its mark says.
    virtual void verify_marks(size_t granule) = 0;
    /// After the last row: throws if a stream holds more, or if a file read whole has another hash than is listed.
    virtual void verify_end() = 0;
    /// The data files opened so far, as the part names them.
    [[nodiscard]] virtual std::vector<std::string> files() const = 0;

    /// Before the first read: hashes the decompressed bytes too, for `verified_files`.
    virtual void hash_content() {}
    /// After `verify_end`: the files that were read whole and match all that checksums.txt says of them.
    [[nodiscard]] virtual std::vector<std::string> verified_files() const { return {}; }
};

/// Adds the types and paths that a Dynamic or JSON column has in this part, and if asked, the sizes of its Maps.
void collect_structures(const Part& part, size_t column, bool map_sizes, DynamicStructures& structures);

} // namespace parts
